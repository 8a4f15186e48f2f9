#include "io/heading.h"

#include "io/number.h"

enum {
    SAMPLE_ROWS = 101
};

static bool has_value(const io_records *records)
{
    if (records->filled == 0)
        return true; /* a quoted empty cell */
    for (int column = 0; column < records->filled; column++) {
        const io_kind kind = io_classify(records->cells[column]);
        if (kind == IO_NUMBER || kind == IO_UNUSABLE)
            return true;
    }
    return false;
}

static int most_common(const int *values, int count)
{
    int best = 0, best_votes = 0;
    for (int candidate = 0; candidate < count; candidate++) {
        int votes = 0;
        for (int other = 0; other < count; other++)
            votes += values[other] == values[candidate];
        if (votes > best_votes) {
            best = values[candidate];
            best_votes = votes;
        }
    }
    return best;
}

/* By vote, so that a ragged first row takes the blame, not all the others. */
static yk_status find_width(io_records records, int *width)
{
    int widths[SAMPLE_ROWS + 1], count = 0, above = 0;
    while (count < SAMPLE_ROWS && io_records_next(&records)) {
        if (has_value(&records))
            widths[count++] = records.count;
        else if (count == 0)
            above = records.count;
    }
    YK_TRY(records.status);
    if (count == 0)
        return io_fail(records.source, 0, "there is no row with a number");
    widths[count++] = above;
    *width = most_common(widths, count);
    return YK_OK;
}

/* Such as "Year,2024" above a wider table. */
static bool is_caption(const io_records *records, int width)
{
    const bool short_line =
        records->delimiter == ' ' ? records->filled != width : records->filled <= 2 && width > 2;
    return short_line && io_classify(records->cells[0]) == IO_WORD;
}

/* If the record's numbers are two or more that count up, the first of them; else -1. */
static int64_t counts_up_from(const io_records *records)
{
    int64_t first = -1, count = 0;
    for (int column = 0; column < records->filled; column++) {
        int64_t value = 0;
        if (io_classify(records->cells[column]) != IO_NUMBER)
            continue;
        if (!io_parse_natural(records->cells[column], &value) ||
            (count > 0 && value != first + count))
            return -1;
        first = count++ == 0 ? value : first;
    }
    return count >= 2 ? first : -1;
}

static bool has_fraction(const io_records *records)
{
    for (const char *at = records->text.begin; at < records->text.end; at++)
        if (*at == '.' || (*at == ',' && records->delimiter != ','))
            return true;
    return false;
}

/* pandas names columns 0, 1, 2 unless told otherwise, and statistics name them by year. */
static yk_status detect_numeric_header(io_records records, bool *is_header)
{
    io_records_next(&records);
    const io_records first = records;
    const int64_t start = counts_up_from(&records);
    *is_header = start == 0 && io_is_empty(records.cells[0]);
    if (*is_header || start < 0 || !io_records_next(&records) || counts_up_from(&records) >= 0)
        return YK_OK;
    if ((start == 0 && has_fraction(&records)) || (start >= 1900 && start <= 2100))
        return io_fail(first.source, first.line,
                       "'%.*s' could be a header or a row; say which with --header yes or no",
                       IO_SHOW(first.text));
    return YK_OK;
}

static void take_header(io_heading *heading, io_records before)
{
    heading->found = true;
    heading->header = heading->rows = before;
    io_records_next(&heading->rows);
}

/* Takes the last line of words above the rows, and says whether it can name their columns. */
static bool take_last_line_of_words(io_heading *heading)
{
    bool names_columns = false;
    io_records before = heading->rows, records = before;
    for (; io_records_next(&records); before = records) {
        if (has_value(&records)) {
            if (!is_caption(&records, heading->width))
                break;
            continue;
        }
        /* Under a header, ",,,setosa" is a row that lacks its numbers. */
        if (names_columns && records.filled > 1 && io_is_empty(records.cells[0]) &&
            io_is_empty(records.cells[1]))
            break;
        names_columns = records.filled > 1 || heading->width == 1;
        take_header(heading, before);
    }
    return names_columns;
}

static void note_titles(io_records records, const io_heading *heading)
{
    while (io_records_next(&records) && records.next < heading->rows.next)
        io_note(records.source, records.line, "skipped the title '%.*s'", IO_SHOW(records.text));
}

yk_status io_heading_find(io_records start, io_header hint, io_heading *heading)
{
    *heading = (io_heading){.rows = start};
    YK_TRY(find_width(start, &heading->width));
    if (hint != IO_HEADER_NO && !take_last_line_of_words(heading)) {
        bool is_header = hint == IO_HEADER_YES;
        if (!is_header)
            YK_TRY(detect_numeric_header(heading->rows, &is_header));
        if (is_header)
            take_header(heading, heading->rows);
    }
    note_titles(start, heading);
    return YK_OK;
}
