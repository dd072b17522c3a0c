#include "tuner/table.h"

#include "base/memory.h"
#include "base/text.h"
#include "tuner/format.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { COLUMN_GAP = 2 };

struct column {
    bool right, used;
    int width;
};

struct table {
    bool csv;
    struct column *columns;
    size_t column_count;
    char *cells; /* the headings, then row after row; each cell ends in a NUL */
    size_t cell_count, used_bytes, room_bytes;
};

static void add_text(struct table *table, const char *text)
{
    json_t *printable = text_printable(text);
    size_t size = json_string_length(printable) + 1;
    if (table->used_bytes + size > table->room_bytes) {
        table->room_bytes = 2 * (table->used_bytes + size);
        table->cells = memory_resize(table->cells, table->room_bytes, 1);
    }
    memcpy(table->cells + table->used_bytes, json_string_value(printable), size);
    table->used_bytes += size;
    table->cell_count++;
    json_decref(printable);
}

void table_column(struct table *table, const char *heading)
{
    bool right = heading[0] == '>';
    table->columns = memory_resize(table->columns, table->column_count + 1, sizeof(struct column));
    table->columns[table->column_count++] = (struct column){.right = right};
    add_text(table, heading + right);
}

struct table *table_create(const char *headings, bool csv)
{
    struct table *table = memory_new(1, sizeof *table);
    table->csv = csv;
    json_t *names = text_split(headings, ",");
    for (size_t i = 0; i < json_array_size(names); i++)
        table_column(table, json_string_value(json_array_get(names, i)));
    json_decref(names);
    return table;
}

void table_cell(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    add_text(table, text);
    free(text);
}

void table_value(struct table *table, const json_t *value)
{
    char *text = format_value(value);
    add_text(table, text);
    free(text);
}

/* Gives the cell at `cursor`, which moves on to the next. */
static const char *take_cell(const char **cursor)
{
    const char *cell = *cursor;
    *cursor += strlen(cell) + 1;
    return cell;
}

static bool is_formula(const char *text)
{
    const char *start = text + strspn(text, " \t\n");
    if (!start[0] || !strchr("=+-@", start[0])) return false;
    char *end;
    strtod(text, &end);
    return *end != '\0';
}

static void print_csv_cell(const char *text)
{
    /* Spreadsheets in some locales split at semicolons. */
    bool quoted = strpbrk(text, ",;\"\n\t") != NULL;
    if (quoted) putchar('"');
    if (is_formula(text)) putchar('\'');
    for (; *text; text++) {
        if (*text == '"') putchar('"');
        putchar(*text);
    }
    if (quoted) putchar('"');
}

void table_flush(struct table *table)
{
    const char *cursor = table->cells;
    for (size_t i = 0; i < table->cell_count; i++) {
        print_csv_cell(take_cell(&cursor));
        putchar((i + 1) % table->column_count ? ',' : '\n');
    }
    table->cell_count = table->used_bytes = 0;
}

static int count_characters(const char *text)
{
    int count = 0;
    for (; *text; text++) count += (*text & 0xc0) != 0x80;
    return count;
}

static void print_aligned(const struct table *table)
{
    size_t cell_count = table->cell_count;
    const char *cursor = table->cells;
    for (size_t i = 0; i < cell_count; i++) {
        struct column *column = &table->columns[i % table->column_count];
        int width = count_characters(take_cell(&cursor));
        column->width = MAX(column->width, width);
        column->used |= cell_count == table->column_count || (i >= table->column_count && width);
    }

    cursor = table->cells;
    int owed = 0; /* spaces wait for text, so that no line ends in any */
    for (size_t i = 0; i < cell_count; i++) {
        const struct column *column = &table->columns[i % table->column_count];
        const char *text = take_cell(&cursor);
        if (column->used) {
            int slack = column->width - count_characters(text);
            if (column->right) owed += slack;
            for (; *text && owed > 0; owed--) putchar(' ');
            for (; *text; text++) putchar(*text == '\n' || *text == '\t' ? ' ' : *text);
            owed += COLUMN_GAP + (column->right ? 0 : slack);
        }
        if ((i + 1) % table->column_count == 0) {
            putchar('\n');
            owed = 0;
        }
    }
}

void table_finish(struct table *table)
{
    if (table->csv)
        table_flush(table);
    else
        print_aligned(table);
    free(table->cells);
    free(table->columns);
    free(table);
}
