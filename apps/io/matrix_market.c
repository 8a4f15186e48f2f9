/* The Matrix Market exchange format of Boisvert, Pozo and Remington: a banner, a line of sizes, and
 * a line per entry. */
#include "io/lines.h"
#include "io/matrix.h"
#include "io/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    BANNER_WORDS = 5
};
enum {
    COORDINATE,
    ARRAY
};
enum {
    REAL,
    INTEGER,
    PATTERN,
    DOUBLE, /* another word for real */
    COMPLEX
};
enum {
    GENERAL,
    SYMMETRIC,
    HERMITIAN,
    SKEW_SYMMETRIC
};

typedef struct reader {
    const io_source *source;
    bool as_graph;
    io_cursor at;
    int format, field, symmetry;
    int64_t promised;
    io_entry place; /* of the next value in array format */
    io_matrix matrix;
} reader;

#define FAIL_HERE(reader, ...) io_fail((reader)->source, (reader)->at.line, __VA_ARGS__)

static const char comment_marks[] = "%#";

/* ---- The header ---- */

static yk_status read_keyword(const reader *reader, int position, const char *const *keywords,
                              const char *expected, int *choice)
{
    const io_span word = reader->at.words[position];
    for (*choice = 0; keywords[*choice] != NULL; ++*choice)
        if (io_is_keyword(word, keywords[*choice]))
            return YK_OK;
    return FAIL_HERE(reader, "the banner says '%.*s', where only %s can be read", IO_SHOW(word),
                     expected);
}

/* A banner that was written through printf has lost one of its percent signs. */
static bool names_the_format(const io_cursor *at)
{
    return io_is_keyword(at->words[0], "%%MatrixMarket") ||
           io_is_keyword(at->words[0], "%MatrixMarket");
}

static yk_status find_banner(reader *reader)
{
    io_cursor *at = &reader->at;
    if (!io_next_words(at, "#"))
        return io_fail(reader->source, 0, "the file is blank");
    if (io_find_header(reader->source, at, names_the_format) && at->word_count == BANNER_WORDS)
        return YK_OK;
    return FAIL_HERE(reader, "'%.*s' is not a banner such as '%s'", IO_SHOW(at->text),
                     "%%MatrixMarket matrix coordinate real general");
}

/* A graph needs only the entries' places, so its matrix may be of any kind. */
static yk_status read_graph_kind(reader *reader)
{
    static const char *const fields[] = {"real", "integer", "pattern", "double", "complex", NULL};
    static const char *const symmetries[] = {"general", "symmetric", "hermitian", "skew-symmetric",
                                             NULL};
    YK_TRY(read_keyword(reader, 3, fields, "real, integer, complex or pattern", &reader->field));
    return read_keyword(reader, 4, symmetries, "general, symmetric, hermitian or skew-symmetric",
                        &reader->symmetry);
}

static yk_status read_banner(reader *reader)
{
    static const char *const objects[] = {"matrix", NULL};
    static const char *const formats[] = {"coordinate", "array", NULL};
    static const char *const fields[] = {"real", "integer", "pattern", "double", NULL};
    static const char *const symmetries[] = {"general", "symmetric", NULL};
    int object = 0;
    YK_TRY(find_banner(reader));
    YK_TRY(read_keyword(reader, 1, objects, "matrix", &object));
    YK_TRY(read_keyword(reader, 2, formats, "coordinate or array", &reader->format));
    if (reader->as_graph && reader->format == COORDINATE)
        return read_graph_kind(reader);
    YK_TRY(read_keyword(reader, 3, fields, "real, integer or pattern", &reader->field));
    YK_TRY(read_keyword(reader, 4, symmetries, "general or symmetric", &reader->symmetry));
    if (reader->format == ARRAY && reader->field == PATTERN)
        return FAIL_HERE(reader, "a pattern needs the coordinate format");
    return YK_OK;
}

static yk_status expect_words(const reader *reader, int count, const char *expected)
{
    if (reader->at.word_count == count)
        return YK_OK;
    return FAIL_HERE(reader, "'%.*s' should be %s", IO_SHOW(reader->at.text), expected);
}

static yk_status read_natural(const reader *reader, int position, const char *what, int64_t least,
                              int64_t most, int64_t *value)
{
    const io_span word = reader->at.words[position];
    if (io_parse_natural(word, value) && *value >= least && *value <= most)
        return YK_OK;
    return FAIL_HERE(reader,
                     "%s is '%.*s', but must be a whole number from %" PRId64 " to %" PRId64, what,
                     IO_SHOW(word), least, most);
}

static yk_status read_sizes(reader *reader)
{
    io_matrix *matrix = &reader->matrix;
    if (!io_next_words(&reader->at, comment_marks))
        return FAIL_HERE(reader, "the file ends before the line of sizes");
    matrix->size_line = reader->at.line;
    YK_TRY(reader->format == ARRAY
               ? expect_words(reader, 2, "the numbers of rows and columns")
               : expect_words(reader, 3, "the numbers of rows, columns and entries"));
    YK_TRY(read_natural(reader, 0, "the number of rows", 1, INT32_MAX, &matrix->rows));
    YK_TRY(read_natural(reader, 1, "the number of columns", 1, INT32_MAX, &matrix->columns));
    if (reader->symmetry != GENERAL && matrix->rows != matrix->columns)
        return FAIL_HERE(reader, "a symmetric matrix cannot be %" PRId64 " by %" PRId64,
                         matrix->rows, matrix->columns);

    const int64_t places = reader->symmetry != GENERAL ? matrix->rows * (matrix->rows + 1) / 2
                                                       : matrix->rows * matrix->columns;
    reader->promised = places;
    if (reader->format == ARRAY)
        return YK_OK;
    return read_natural(reader, 2, "the number of entries", 0,
                        reader->as_graph ? INT32_MAX : places, &reader->promised);
}

/* ---- The entries ---- */

static yk_status read_value(reader *reader, int position, double *value)
{
    const io_span word = reader->at.words[position];
    const char *fault = io_read_real(&reader->at, word, value);
    if (fault == NULL && reader->field == INTEGER && *value != floor(*value))
        fault = "is a fraction, but the banner says integer";
    return fault == NULL ? YK_OK : FAIL_HERE(reader, "the value '%.*s' %s", IO_SHOW(word), fault);
}

static void add_entry(reader *reader, int64_t row, int64_t column, double value)
{
    io_matrix *matrix = &reader->matrix;
    const int64_t line = reader->at.line;
    matrix->entries[matrix->count++] = (io_entry){(int32_t)row, (int32_t)column, line, value};
    if (reader->symmetry != GENERAL && row != column)
        matrix->entries[matrix->count++] = (io_entry){(int32_t)column, (int32_t)row, line, value};
}

static yk_status read_coordinate_entry(reader *reader)
{
    int64_t row = 0, column = 0;
    double value = 1, imaginary = 0;
    if (reader->field == COMPLEX)
        YK_TRY(expect_words(reader, 4, "a row, a column, and a real and an imaginary part"));
    else
        YK_TRY(reader->field == PATTERN ? expect_words(reader, 2, "a row and a column")
                                        : expect_words(reader, 3, "a row, a column and a value"));
    YK_TRY(read_natural(reader, 0, "the row", 1, reader->matrix.rows, &row));
    YK_TRY(read_natural(reader, 1, "the column", 1, reader->matrix.columns, &column));
    if (reader->field != PATTERN)
        YK_TRY(read_value(reader, 2, &value));
    if (reader->field == COMPLEX)
        YK_TRY(read_value(reader, 3, &imaginary));
    add_entry(reader, row - 1, column - 1, value != 0 ? value : imaginary);
    return YK_OK;
}

/* The values run down each column, in a symmetric file from the diagonal. */
static yk_status read_array_entry(reader *reader)
{
    io_entry *place = &reader->place;
    double value = 0;
    YK_TRY(expect_words(reader, 1, "one value"));
    YK_TRY(read_value(reader, 0, &value));
    if (value != 0)
        add_entry(reader, place->row, place->column, value);
    if (++place->row == reader->matrix.rows) {
        place->column++;
        place->row = reader->symmetry != GENERAL ? place->column : 0;
    }
    return YK_OK;
}

/* Counting comes first, so that no memory is taken on the header's word alone. */
static yk_status require_enough_lines(const reader *reader)
{
    io_cursor ahead = reader->at;
    for (int64_t count = 0; count < reader->promised; count++)
        if (!io_next_line(&ahead, comment_marks))
            return io_fail(reader->source, ahead.line,
                           "the file ends after %" PRId64 " of the %" PRId64
                           " entries that line %" PRId64 " announces",
                           count, reader->promised, reader->matrix.size_line);
    return YK_OK;
}

static yk_status read_entries(reader *reader)
{
    const int64_t room = reader->promised * (reader->symmetry != GENERAL ? 2 : 1);
    reader->matrix.entries = malloc(((size_t)room + 1) * sizeof(io_entry));
    if (reader->matrix.entries == NULL)
        return io_fail_memory(reader->source);
    for (int64_t count = 0; io_next_words(&reader->at, comment_marks); count++) {
        if (count == reader->promised)
            return FAIL_HERE(
                reader, "'%.*s' is beyond the %" PRId64 " entries that line %" PRId64 " announces",
                IO_SHOW(reader->at.text), reader->promised, reader->matrix.size_line);
        YK_TRY(reader->format == ARRAY ? read_array_entry(reader) : read_coordinate_entry(reader));
    }
    return YK_OK;
}

/* Some programs add duplicates up and others keep the last, so neither is safe to assume. */
static yk_status sort_entries(reader *reader)
{
    const io_entry *second = io_matrix_sort(&reader->matrix);
    if (second == NULL)
        return YK_OK;
    const bool mirrored = reader->symmetry != GENERAL && second->row != second->column;
    return io_fail(reader->source, second->line, "line %" PRId64 " has already given (%d, %d)%s",
                   second[-1].line, second->row + 1, second->column + 1,
                   mirrored ? " or its mirror image; a symmetric file holds one triangle" : "");
}

static yk_status read_matrix(reader *reader)
{
    YK_TRY(read_banner(reader));
    YK_TRY(read_sizes(reader));
    YK_TRY(require_enough_lines(reader));
    YK_TRY(read_entries(reader));
    return reader->as_graph ? YK_OK : sort_entries(reader);
}

static yk_status read_file(const io_source *source, bool as_graph, io_matrix *matrix)
{
    char *text = NULL;
    YK_TRY(io_text_load(source, IO_MAX_TABLE_MIB, &text));
    reader reader = {.source = source, .as_graph = as_graph, .at = {.next = text}};
    const yk_status status = read_matrix(&reader);
    free(text);
    if (status == YK_OK)
        *matrix = reader.matrix;
    else
        free(reader.matrix.entries);
    return status;
}

yk_status io_read_matrix_market(const io_source *source, io_matrix *matrix)
{
    return read_file(source, false, matrix);
}

yk_status io_read_matrix_market_graph(const io_source *source, io_matrix *matrix)
{
    return read_file(source, true, matrix);
}
