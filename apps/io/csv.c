/* Reads a table in two passes: one learns what each column holds, and one converts. */
#include "io/heading.h"
#include "io/number.h"
#include "io/points.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct sighting {
    int64_t line; /* 0 if there was none */
    io_span cell;
} sighting;

typedef struct column {
    char label[104]; /* "column 2 (waiting)" */
    int64_t count[IO_UNUSABLE + 1];
    sighting word;
    sighting total;        /* the first cell that says "Total" */
    sighting point, comma; /* numbers that only this decimal mark explains */
    sighting either;       /* such as 1,234, whose value depends on the mark */
    int64_t first_natural, counted_rows;
    bool is_index, is_feature;
} column;

typedef struct table {
    const io_source *source;
    io_csv_hints hints;
    io_heading heading;
    column *columns;
    int filled_width; /* without the empty columns that trailing delimiters make */
    int64_t rows;
    int features;
    char decimal_mark;
} table;

static bool contains(io_span cell, char character)
{
    return memchr(cell.begin, character, (size_t)(cell.end - cell.begin)) != NULL;
}

static void remember_first(sighting *first, int64_t line, io_span cell)
{
    if (first->line == 0 || (line != 0 && line < first->line))
        *first = (sighting){line, cell};
}

static void survey_decimal_mark(column *column, int64_t line, io_span cell)
{
    if (!io_is_number(cell, ','))
        remember_first(&column->point, line, cell);
    else if (!io_is_number(cell, '.'))
        remember_first(&column->comma, line, cell);
    else if (contains(cell, '.') || contains(cell, ','))
        remember_first(&column->either, line, cell);
}

static bool says_total(io_span cell)
{
    static const char *const words[] = {"total", "total:", "totals", "grand total", "sum"};
    const size_t length = (size_t)(cell.end - cell.begin);
    for (size_t index = 0; index < sizeof words / sizeof *words; index++)
        if (strlen(words[index]) == length && strncasecmp(cell.begin, words[index], length) == 0)
            return true;
    return false;
}

static void survey_cell(column *column, int64_t row, int64_t line, io_span cell)
{
    const io_kind kind = io_classify(cell);
    column->count[kind]++;
    if (kind == IO_WORD)
        remember_first(&column->word, line, cell);
    if (kind == IO_WORD && says_total(cell))
        remember_first(&column->total, line, cell);
    if (kind == IO_NUMBER)
        survey_decimal_mark(column, line, cell);

    int64_t natural = 0;
    if (io_parse_natural(cell, &natural)) {
        if (row == 0)
            column->first_natural = natural;
        column->counted_rows +=
            column->first_natural <= 1 && natural == column->first_natural + row;
    }
}

static yk_status fail_ragged(const table *table, const io_records *row)
{
    return io_fail(table->source, row->line, "'%.*s' has %d cell%s, but other rows have %d",
                   IO_SHOW(row->text), row->count, row->count == 1 ? "" : "s",
                   table->heading.width);
}

/* A spreadsheet's row of sums would become a point far from all the others. */
static yk_status refuse_totals(const table *table, int64_t last_line)
{
    for (int index = 0; index < table->filled_width && table->rows > 1; index++)
        if (table->columns[index].total.line == last_line)
            return io_fail(table->source, last_line,
                           "the last row, '%.*s', looks like sums; remove it, or rename it",
                           IO_SHOW(table->columns[index].total.cell));
    return YK_OK;
}

static yk_status survey_rows(table *table)
{
    io_records row = table->heading.rows;
    row.table_width = table->heading.width;
    int64_t last_line = 0;
    for (; io_records_next(&row); table->rows++) {
        if (row.filled > table->heading.width)
            return fail_ragged(table, &row);
        if (row.filled > table->filled_width)
            table->filled_width = row.filled;
        for (int index = 0; index < row.filled; index++)
            survey_cell(&table->columns[index], table->rows, row.line, row.cells[index]);
        last_line = row.line;
    }
    YK_TRY(row.status);
    if (row.comments > 0)
        io_note(table->source, 0, "skipped %lld comment line%s", (long long)row.comments,
                row.comments == 1 ? "" : "s");
    return refuse_totals(table, last_line);
}

static bool counts_the_rows(const table *table, const column *column)
{
    return table->rows > 2 && column->counted_rows == table->rows;
}

/* A column of names may hold the odd 1984. With more numbers than that, its words are mistakes. */
static bool is_numeric(const column *column)
{
    const int64_t values = column->count[IO_NUMBER] + column->count[IO_UNUSABLE];
    if (column->count[IO_NUMBER] == 0)
        return values > 0 && column->count[IO_WORD] == 0;
    return column->count[IO_NUMBER] * 10 > column->count[IO_WORD];
}

/* R's write.table leaves the row names' column out of the header. */
static bool omits_row_names(const table *table, const io_records *header)
{
    const bool quoted = *table->heading.rows.next == '"';
    const column *names = &table->columns[0];
    return header->count == table->heading.width - 1 &&
           (quoted || (header->count > 1 && (!is_numeric(names) || counts_the_rows(table, names))));
}

/* One name above "5,1" and "4,9" may be a title above two columns, or head one column. */
static bool could_be_one_column(const table *table)
{
    const column *left = &table->columns[0], *right = &table->columns[1];
    return table->heading.width == 2 && table->heading.rows.delimiter == ',' && is_numeric(left) &&
           is_numeric(right) &&
           left->point.line + left->either.line + right->point.line + right->either.line == 0;
}

static void label_columns(table *table, const io_records *header, int unnamed)
{
    for (int index = 0; index < table->heading.width; index++) {
        char *label = table->columns[index].label;
        const size_t size = sizeof table->columns[index].label;
        io_span name = {NULL, NULL};
        if (header != NULL && index >= unnamed)
            name = io_records_cell(header, index - unnamed);
        if (io_is_empty(name))
            snprintf(label, size, "column %d", index + 1);
        else
            snprintf(label, size, "column %d (%.*s)", index + 1, IO_SHOW(name));
    }
}

static yk_status read_header(table *table)
{
    label_columns(table, NULL, 0);
    if (!table->heading.found)
        return YK_OK;

    io_records header = table->heading.header;
    io_records_next(&header);
    const int unnamed = omits_row_names(table, &header);

    if (header.filled == 1 && !unnamed && table->filled_width > 1) {
        if (header.count == 1 && could_be_one_column(table))
            return io_fail(table->source, header.line,
                           "'%.*s' could be a title above two columns, or head one column with "
                           "decimal commas; remove the title, or say --decimal comma",
                           IO_SHOW(header.text));
        io_note(table->source, header.line, "skipped the title '%.*s'", IO_SHOW(header.text));
        return YK_OK;
    }
    if (header.filled + unnamed > table->heading.width ||
        header.count + unnamed < table->filled_width)
        return io_fail(table->source, header.line,
                       "the header '%.*s' has %d cells, but the rows have %d", IO_SHOW(header.text),
                       header.count, table->heading.width);

    io_note(table->source, header.line, "skipped the header '%.*s'", IO_SHOW(header.text));
    label_columns(table, &header, unnamed);
    table->columns[0].is_index =
        unnamed || io_is_empty(header.cells[0]) || io_equals(header.cells[0], "Unnamed: 0");
    return YK_OK;
}

static void choose_column(table *table, column *column)
{
    column->is_feature = !column->is_index && is_numeric(column);
    table->features += column->is_feature;
    if (column->is_index)
        io_note(table->source, 0, "skipped %s, an unnamed index", column->label);
    else if (column->is_feature && counts_the_rows(table, column))
        io_note(table->source, 0, "%s counts the rows like an id, but is used as a feature",
                column->label);
    else if (!column->is_feature && column->word.line != 0)
        io_note(table->source, 0, "skipped %s, which holds text such as '%.*s'", column->label,
                IO_SHOW(column->word.cell));
    else if (!column->is_feature && strchr(column->label, '(') != NULL)
        io_note(table->source, 0, "skipped %s, which is empty", column->label);
}

static yk_status choose_columns(table *table)
{
    for (int index = 0; index < table->heading.width; index++)
        choose_column(table, &table->columns[index]);
    return table->features > 0 ? YK_OK : io_fail(table->source, 0, "no column holds numbers");
}

/* The first number that shows its decimal mark sets it for the file. */
static yk_status choose_decimal_mark(table *table)
{
    table->decimal_mark = table->hints.decimal_mark;
    if (table->decimal_mark != 0)
        return YK_OK;

    sighting shown = {0};
    for (int index = 0; index < table->heading.width; index++) {
        const column *column = &table->columns[index];
        if (column->is_feature) {
            remember_first(&shown, column->point.line, column->point.cell);
            remember_first(&shown, column->comma.line, column->comma.cell);
        }
    }
    if (shown.line != 0) {
        table->decimal_mark = io_is_number(shown.cell, '.') ? '.' : ',';
        return YK_OK;
    }

    /* Failing that, the custom that goes with the delimiter holds, unless a number breaks it. */
    table->decimal_mark = table->heading.rows.delimiter == ';' ? ',' : '.';
    for (int index = 0; index < table->heading.width; index++) {
        const column *column = &table->columns[index];
        if (column->is_feature && column->either.line != 0 &&
            !contains(column->either.cell, table->decimal_mark))
            return io_fail(table->source, column->either.line,
                           "%s: '%.*s' could be a fraction or thousands; say --decimal point or "
                           "--decimal comma",
                           column->label, IO_SHOW(column->either.cell));
    }
    return YK_OK;
}

static yk_status convert_row(const table *table, const io_records *row, float *point)
{
    if (row->count < table->filled_width)
        return fail_ragged(table, row);
    for (int index = 0; index < table->filled_width; index++) {
        const column *column = &table->columns[index];
        const io_span cell = row->cells[index];
        const char *fault =
            column->is_feature ? io_parse_float(cell, table->decimal_mark, point++) : NULL;
        if (fault != NULL && io_is_empty(cell))
            return io_fail(table->source, row->line, "%s %s", column->label, fault);
        if (fault != NULL)
            return io_fail(table->source, row->line, "%s: '%.*s' %s", column->label, IO_SHOW(cell),
                           fault);
    }
    return YK_OK;
}

static yk_status convert_rows(const table *table, io_points *points)
{
    float *values = calloc((size_t)table->rows, (size_t)table->features * sizeof *values);
    if (values == NULL)
        return io_fail_memory(table->source);

    yk_status status = YK_OK;
    io_records row = table->heading.rows;
    for (float *point = values; status == YK_OK && io_records_next(&row); point += table->features)
        status = convert_row(table, &row, point);
    if (status == YK_OK)
        *points = (io_points){table->rows, table->features, values};
    else
        free(values);
    return status;
}

static yk_status read_table(table *table, io_records start, io_points *points)
{
    /* A single column has no delimiter, so its decimal commas were taken for one. */
    if (table->hints.decimal_mark == ',' && start.delimiter == ',' &&
        strchr(start.next, '"') == NULL)
        start.delimiter = ';';

    YK_TRY(io_heading_find(start, table->hints.header, &table->heading));
    table->columns = calloc((size_t)table->heading.width, sizeof *table->columns);
    if (table->columns == NULL)
        return io_fail_memory(table->source);
    YK_TRY(survey_rows(table));
    YK_TRY(read_header(table));
    YK_TRY(choose_columns(table));
    YK_TRY(choose_decimal_mark(table));
    return convert_rows(table, points);
}

yk_status io_read_csv(const io_source *source, io_csv_hints hints, io_points *points)
{
    char *text = NULL;
    YK_TRY(io_text_load(source, &text));
    table table = {.source = source, .hints = hints};
    io_span *cells = malloc(IO_MAX_COLUMNS * sizeof *cells);
    const yk_status status = cells != NULL
                                 ? read_table(&table, io_records_start(source, text, cells), points)
                                 : io_fail_memory(source);
    free(table.columns);
    free(cells);
    free(text);
    return status;
}
