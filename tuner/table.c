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
    json_t *cells; /* the headings, then row after row */
};

static void add_text(struct table *table, const char *text)
{
    json_array_append_new(table->cells, text_printable(text));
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
    table->cells = json_array();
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

static const char *cell_at(const struct table *table, size_t position)
{
    return json_string_value(json_array_get(table->cells, position));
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
    for (size_t i = 0; i < json_array_size(table->cells); i++) {
        print_csv_cell(cell_at(table, i));
        putchar((i + 1) % table->column_count ? ',' : '\n');
    }
    json_array_clear(table->cells);
}

static int count_characters(const char *text)
{
    int count = 0;
    for (; *text; text++) count += (*text & 0xc0) != 0x80;
    return count;
}

static void print_aligned(const struct table *table)
{
    size_t cell_count = json_array_size(table->cells);
    for (size_t i = 0; i < cell_count; i++) {
        struct column *column = &table->columns[i % table->column_count];
        int width = count_characters(cell_at(table, i));
        column->width = MAX(column->width, width);
        column->used |= cell_count == table->column_count || (i >= table->column_count && width);
    }

    int owed = 0; /* spaces wait for text, so that no line ends in any */
    for (size_t i = 0; i < cell_count; i++) {
        const struct column *column = &table->columns[i % table->column_count];
        const char *text = cell_at(table, i);
        if (column->used) {
            int slack = column->width - count_characters(text);
            if (column->right) owed += slack;
            if (*text) owed -= printf("%*s", owed, "");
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
    json_decref(table->cells);
    free(table->columns);
    free(table);
}
