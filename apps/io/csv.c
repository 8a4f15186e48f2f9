/* Reads a table in two passes: one learns what each column holds, and one converts. */
#include "io/heading.h"
#include "io/number.h"
#include "io/points.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct sighting {
    int64_t line; /* 0 if there was none */
    io_span cell;
} sighting;

typedef struct column {
    char label[104]; /* "column 2 (waiting)" */
    io_span name;
    int64_t count[IO_UNUSABLE + 1];
    sighting word;
    sighting total;        /* the first cell that says "Total" */
    sighting point, comma; /* numbers that only this decimal mark explains */
    sighting either;       /* such as 1,234, whose value depends on the mark */
    sighting rounded;      /* a whole number that a float cannot hold */
    int64_t first_natural, counted_rows;
    bool is_index, is_feature;
} column;

typedef struct table {
    const io_source *source;
    io_csv_hints hints;
    io_csv_layout layout;
    io_heading heading;
    int64_t header_line;
    column *columns;
    int filled_width; /* without the empty columns that trailing delimiters make */
    int least_width;
    int64_t rows;
    int features;
    char decimal_mark;
} table;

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
    else if (io_contains(cell, '.') || io_contains(cell, ','))
        remember_first(&column->either, line, cell);
}

static void survey_cell(column *column, int64_t row, int64_t line, io_span cell)
{
    const io_kind kind = io_classify(cell);
    column->count[kind]++;
    if (kind == IO_WORD)
        remember_first(&column->word, line, cell);
    if (kind == IO_WORD && io_says_total(cell))
        remember_first(&column->total, line, cell);
    if (kind == IO_NUMBER)
        survey_decimal_mark(column, line, cell);

    int64_t natural = 0;
    if (io_parse_natural(cell, &natural)) {
        if ((int64_t)(float)natural != natural)
            remember_first(&column->rounded, line, cell);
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
    table->least_width = table->heading.width;
    int64_t last_line = 0;
    for (; io_records_next(&row); table->rows++) {
        if (row.filled > table->heading.width)
            return fail_ragged(table, &row);
        if (row.filled > table->filled_width)
            table->filled_width = row.filled;
        if (row.count < table->least_width)
            table->least_width = row.count;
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
        table->columns[index].name = name;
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
    table->header_line = header.line;
    label_columns(table, &header, unnamed);
    table->columns[0].is_index =
        unnamed || io_is_empty(header.cells[0]) || io_equals(header.cells[0], "Unnamed: 0");
    return YK_OK;
}

static void choose_column(table *table, column *column)
{
    const bool wanted =
        table->layout.has_ids ? column - table->columns < table->filled_width : is_numeric(column);
    column->is_feature = !column->is_index && wanted;
    table->features += column->is_feature;
    if (column->is_feature && column->rounded.line != 0 && table->layout.doubles == NULL)
        io_note(table->source, column->rounded.line, "%s: '%.*s' is rounded to a float's 7 digits",
                column->label, IO_SHOW(column->rounded.cell));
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

yk_status io_check_id(const io_source *source, int64_t line, io_span id)
{
    double value = 0;
    if (io_is_empty(id))
        return io_fail(source, line, "the id is empty");
    for (const char *mark = ".,"; *mark != '\0'; mark++)
        if (io_parse_double(id, *mark, &value) == NULL && value != floor(value))
            return io_fail(
                source, line,
                "'%.*s' is a fraction, not an id; read a file without ids as --format csv",
                IO_SHOW(id));
    return YK_OK;
}

static yk_status check_ids(const table *table)
{
    for (io_records row = table->heading.rows; io_records_next(&row);)
        YK_TRY(io_check_id(table->source, row.line, row.cells[0]));
    return YK_OK;
}

/* By its first letters, so that a unit may follow. */
static bool has_name(const column *column, const char *name)
{
    io_span letters = {column->name.begin, column->name.begin};
    while (letters.end != column->name.end && isalpha((unsigned char)*letters.end))
        letters.end++;
    return io_is_keyword(letters, name);
}

static yk_status check_place(const table *table, const char *name, int place)
{
    int feature = 0;
    for (int index = 0; index < table->heading.width; index++) {
        const column *column = &table->columns[index];
        if (column->is_feature && has_name(column, name))
            return feature == place ? YK_OK
                                    : io_fail(table->source, table->header_line,
                                              "%s is number %d of a row, but must be number %d",
                                              column->label, feature + 1, place + 1);
        feature += column->is_feature;
    }
    return YK_OK;
}

static yk_status choose_columns(table *table)
{
    if (table->layout.has_ids)
        YK_TRY(check_ids(table));
    for (int index = table->layout.has_ids; index < table->heading.width; index++)
        choose_column(table, &table->columns[index]);
    for (int place = 0; table->layout.names != NULL && table->layout.names[place] != NULL; place++)
        YK_TRY(check_place(table, table->layout.names[place], place));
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
            !io_contains(column->either.cell, table->decimal_mark))
            return io_fail(table->source, column->either.line,
                           "%s: '%.*s' could be a fraction or thousands; say --decimal point or "
                           "--decimal comma",
                           column->label, IO_SHOW(column->either.cell));
    }
    return YK_OK;
}

/* Before the points are allocated, so that their memory follows the file's length. */
static yk_status refuse_short_rows(const table *table)
{
    io_records row = table->heading.rows;
    while (table->least_width < table->filled_width && io_records_next(&row))
        if (row.count < table->filled_width)
            return fail_ragged(table, &row);
    return YK_OK;
}

/* In a single column, a blank line may be an empty cell. */
static void note_gap(const table *table)
{
    io_records row = table->heading.rows;
    io_records_next(&row);
    for (io_records above = row; io_records_next(&row); above = row)
        if (row.line - above.next_line > row.comments - above.comments) {
            io_note(table->source, row.line,
                    "skipped a blank line above this one, which may be an empty cell");
            return;
        }
}

static const char *convert_cell(const table *table, io_span cell, void *values, int64_t place)
{
    return table->layout.doubles != NULL
               ? io_parse_double(cell, table->decimal_mark, (double *)values + place)
               : io_parse_float(cell, table->decimal_mark, (float *)values + place);
}

static yk_status convert_row(const table *table, const io_records *row, void *values, int64_t place)
{
    for (int index = 0; index < table->filled_width; index++) {
        const column *column = &table->columns[index];
        const io_span cell = row->cells[index];
        const char *fault = column->is_feature ? convert_cell(table, cell, values, place++) : NULL;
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
    double **doubles = table->layout.doubles;
    const size_t size = doubles != NULL ? sizeof(double) : sizeof(float);
    void *values = calloc((size_t)table->rows, (size_t)table->features * size);
    if (values == NULL)
        return io_fail_memory(table->source);

    yk_status status = YK_OK;
    io_records row = table->heading.rows;
    for (int64_t place = 0; status == YK_OK && io_records_next(&row); place += table->features)
        status = convert_row(table, &row, values, place);
    if (status != YK_OK) {
        free(values);
        return status;
    }
    *points = (io_points){table->rows, table->features, doubles != NULL ? NULL : values};
    if (doubles != NULL)
        *doubles = values;
    return YK_OK;
}

static yk_status list_lines(const table *table)
{
    int64_t *line = *table->layout.lines = calloc((size_t)table->rows, sizeof *line);
    if (line == NULL)
        return io_fail_memory(table->source);
    for (io_records row = table->heading.rows; io_records_next(&row);)
        *line++ = row.line;
    return YK_OK;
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
    YK_TRY(refuse_short_rows(table));
    if (table->heading.width == 1)
        note_gap(table);
    if (table->layout.lines != NULL)
        YK_TRY(list_lines(table));
    return convert_rows(table, points);
}

yk_status io_parse_csv(const io_source *source, const char *text, io_csv_hints hints,
                       io_csv_layout layout, io_points *points)
{
    table table = {.source = source, .hints = hints, .layout = layout};
    io_span *cells = malloc((strnlen(text, IO_MAX_COLUMNS) + 1) * sizeof *cells);
    const yk_status status = cells != NULL
                                 ? read_table(&table, io_records_start(source, text, cells), points)
                                 : io_fail_memory(source);
    free(table.columns);
    free(cells);
    return status;
}

yk_status io_read_csv(const io_source *source, io_csv_hints hints, io_points *points)
{
    char *text = NULL;
    YK_TRY(io_text_load(source, IO_MAX_TABLE_MIB, &text));
    const yk_status status = io_parse_csv(source, text, hints, (io_csv_layout){0}, points);
    free(text);
    return status;
}
