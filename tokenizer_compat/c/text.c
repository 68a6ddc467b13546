/* From ids to text. ASCII is copied as it is. Other text is put together from each token's ready UTF-16, so that
 * only the tokens which hold part of a character are ever decoded. */
#include "decoder.h"

enum { REPLACEMENT = 0xFFFD, FEW_BYTES = 2048 };

/* ByteLevel gives one U+FFFD for an unfinished character. ByteFallback gives one for each byte of the whole run. */
static inline void give_up(Reader *reader, int is_fallback_byte)
{
    reader->needed = reader->seen = 0;
    if (!is_fallback_byte) {
        *reader->out++ = REPLACEMENT;
        return;
    }
    reader->out = reader->run_start;
    for (size_t i = 0; i < reader->run_bytes; i++)
        *reader->out++ = REPLACEMENT;
    reader->run_is_broken = 1;
}

static inline void read_byte(Reader *reader, uint8_t byte, int is_fallback_byte)
{
    if (reader->needed && (byte < reader->low || byte > reader->high)) {
        give_up(reader, is_fallback_byte);
        if (is_fallback_byte)
            return;
    }
    if (reader->needed) {
        reader->code = reader->code << 6 | (byte & 0x3F);
        reader->low = 0x80, reader->high = 0xBF, reader->seen++;
        if (--reader->needed)
            return;
        if (reader->code > 0xFFFF) {
            *reader->out++ = (Py_UCS2)(0xD7C0 + (reader->code >> 10));
            reader->code = 0xDC00 | (reader->code & 0x3FF);
            reader->has_surrogates = 1;
        }
        *reader->out++ = (Py_UCS2)reader->code;
        reader->seen = 0;
    } else if (byte < 0x80) {
        *reader->out++ = byte;
    } else if (byte >= 0xC2 && byte <= 0xF4) {
        /* The limits on the second byte rule out overlong forms, surrogates, and what lies past U+10FFFF. */
        reader->needed = 1 + (byte >= 0xE0) + (byte >= 0xF0), reader->seen = 1;
        reader->code = byte & (0x3F >> reader->needed);
        reader->low = byte == 0xE0 ? 0xA0 : byte == 0xF0 ? 0x90 : 0x80;
        reader->high = byte == 0xED ? 0x9F : byte == 0xF4 ? 0x8F : 0xBF;
    } else {
        give_up(reader, is_fallback_byte);
    }
}

static inline void read_bytes(Reader *reader, const char *bytes, size_t length, int is_fallback_byte)
{
    for (size_t i = 0; i < length; i++) {
        if (is_fallback_byte && !reader->run_bytes++)
            reader->run_start = reader->out;
        if (is_fallback_byte && reader->run_is_broken)
            *reader->out++ = REPLACEMENT;
        else
            read_byte(reader, (uint8_t)bytes[i], is_fallback_byte);
    }
}

static inline void end_run(Reader *reader)
{
    if (reader->needed)
        give_up(reader, reader->run_bytes != 0);
    reader->run_bytes = reader->run_is_broken = 0;
}

void read_partial(Reader *reader, const char *bytes, size_t length, int is_fallback_byte)
{
    read_bytes(reader, bytes, length, is_fallback_byte);
}

/* `reader->out` has room for a unit for each byte, those of the current run included, and for OVERCOPY more. */
void read_ids(Reader *state, const Table *table, const uint32_t *ids, Py_ssize_t count, int skip_special)
{
    Reader reader = *state; /* a copy, which the compiler can keep in registers */
    const Entry *const entries = table->entries;
    const char *const arena = table->arena;
    const int dropped = skip_special ? SPECIAL : 0, byte_fallback = table->settings.byte_fallback;
    for (Py_ssize_t i = 0; i < count; i++) {
        const Entry entry = entries[ids[i]];
        if (entry.flags & dropped || !entry.length)
            continue;
        if (entry.flags & PARTIAL) {
            if (byte_fallback && !(entry.flags & BYTE))
                end_run(&reader);
            read_bytes(&reader, arena + entry.offset, entry.length, entry.flags & BYTE);
            continue;
        }
        end_run(&reader);
        if (entry.units <= OVERCOPY)
            memcpy(reader.out, arena + entry.offset + entry.length, 2 * OVERCOPY);
        else
            memcpy(reader.out, arena + entry.offset + entry.length, 2 * (size_t)entry.units);
        reader.out += entry.units;
    }
    *state = reader;
}

PyObject *utf16_text(const Reader *reader, const Py_UCS2 *start)
{
    int order = PY_LITTLE_ENDIAN ? -1 : 1;
    return reader->has_surrogates ? PyUnicode_DecodeUTF16((const char *)start, 2 * (reader->out - start), NULL, &order)
                                  : PyUnicode_FromKindAndData(PyUnicode_2BYTE_KIND, start, reader->out - start);
}

/* A row of filled ids, the first of which has text. */
typedef struct {
    const Table *table;
    const uint32_t *ids;
    Py_ssize_t count, partial; /* how many there are, and how many of them are PARTIAL */
    size_t length;
    int dropped, strip, cleans_up;
} Row;

/* Writes all its bytes, and up to OVERCOPY more. */
static inline void gather(const Row *row, Py_ssize_t from, Py_ssize_t to, char **cursor)
{
    const Entry *const entries = row->table->entries;
    const char *const arena = row->table->arena;
    const uint32_t *const ids = row->ids;
    const int dropped = row->dropped;
    char *out = *cursor;
    for (Py_ssize_t i = from; i < to; i++) {
        const Entry entry = entries[ids[i]];
        const size_t length = entry.flags & dropped ? 0 : entry.length;
        memcpy(out, arena + entry.offset, OVERCOPY);
        if (length > OVERCOPY)
            memcpy(out, arena + entry.offset, length);
        out += length;
    }
    *cursor = out;
}

/* Where many tokens hold part of a character, it is faster to join the bytes first, and read a character at a time. */
static void read_joined(Reader *state, const uint8_t *at, const uint8_t *end)
{
    Reader reader = *state;
    while (at < end) {
        uint32_t code;
        if (at[0] < 0x80) {
            *reader.out++ = *at++;
        } else if (end - at >= 3 && ((at[0] & 0xF0) << 16 | (at[1] & 0xC0) << 8 | (at[2] & 0xC0)) == 0xE08080 &&
                   (code = (at[0] & 0x0F) << 12 | (at[1] & 0x3F) << 6 | (at[2] & 0x3F)) >= 0x800 && code >> 11 != 0x1B) {
            *reader.out++ = (Py_UCS2)code, at += 3;
        } else if (end - at >= 2 && at[0] >= 0xC2 && at[0] < 0xE0 && (at[1] & 0xC0) == 0x80) {
            *reader.out++ = (Py_UCS2)((at[0] & 0x1F) << 6 | (at[1] & 0x3F)), at += 2;
        } else {
            do
                read_byte(&reader, *at++, 0);
            while (reader.needed && at < end);
        }
    }
    *state = reader;
}

static PyObject *unicode_text(const Row *row)
{
    /* The UTF-16, and after it the joined bytes. */
    Py_UCS2 few[2 * (FEW_BYTES + SLACK)];
    const int joins = !row->table->settings.byte_fallback && row->partial > row->count / 4;
    const size_t room = row->length + SLACK;
    Py_UCS2 *const units = row->length <= FEW_BYTES ? few : PyMem_New(Py_UCS2, joins ? room + room / 2 : room);
    if (!units)
        return PyErr_NoMemory();
    Reader reader = {.out = units};
    if (joins) {
        char *const bytes = (char *)(units + room), *end = bytes;
        gather(row, 0, row->count, &end);
        read_joined(&reader, (uint8_t *)bytes, (uint8_t *)end);
    } else {
        read_ids(&reader, row->table, row->ids, row->count, row->dropped);
    }
    end_run(&reader);
    Py_UCS2 *const start = units + (row->strip && reader.out > units && *units == ' ');
    if (row->cleans_up)
        reader.out = clean_up(start, reader.out);
    PyObject *text = utf16_text(&reader, start);
    if (units != few)
        PyMem_Free(units);
    return text;
}

static PyObject *ascii_text(const Row *row)
{
    const Entry *const entries = row->table->entries;
    const int stripped = row->strip && row->length && row->table->arena[entries[row->ids[0]].offset] == ' ';
    PyObject *text = PyUnicode_New(row->length - stripped, 127);
    if (!text)
        return NULL;
    char few[FEW_BYTES + SLACK], *end = few, *out = (char *)PyUnicode_1BYTE_DATA(text);
    if (row->length <= FEW_BYTES) {
        gather(row, 0, row->count, &end);
        memcpy(out, few + stripped, row->length - stripped);
        return text;
    }
    /* Straight into the string, but for the first token, which may lose a space, and the last few, which lack slack. */
    Py_ssize_t last = row->count;
    for (size_t after = 0; after < OVERCOPY && last > 1; last--)
        after += entries[row->ids[last - 1]].flags & row->dropped ? 0 : entries[row->ids[last - 1]].length;
    for (Py_ssize_t i = 0; i < row->count; i++) {
        const Entry entry = entries[row->ids[i]];
        const size_t skipped = i ? 0 : stripped, length = entry.flags & row->dropped ? 0 : entry.length - skipped;
        memcpy(out, row->table->arena + entry.offset + skipped, length);
        out += length;
        if (!i) {
            gather(row, 1, last, &out);
            i = last - 1;
        }
    }
    return text;
}

/* The text of one filled id on its own. */
PyObject *token_text(Table *table, uint32_t id, int strip)
{
    const uint64_t key = (uint64_t)id << 1 | strip;
    struct Cached *slot = &table->cache[id % CACHED];
    if (!slot->text || slot->key != key) {
        const Entry entry = table->entries[id];
        const Row row = {.table = table, .ids = &id, .count = 1, .length = entry.length, .strip = strip};
        PyObject *text = entry.flags & NON_ASCII ? unicode_text(&row) : ascii_text(&row);
        if (!text)
            return NULL;
        Py_XSETREF(slot->text, text);
        slot->key = key;
    }
    return Py_NewRef(slot->text);
}

/* The union of the flags, or 0 if an entry is missing. */
static inline int measure(const Ids *ids, Row *row)
{
    const Entry *const entries = row->table->entries;
    const size_t size = row->table->size;
    const int dropped = row->dropped;
    uint64_t length = 0, partial = 0;
    int any = FILLED;
    for (Py_ssize_t i = 0; i < ids->count; i++) {
        if (ids->at[i] >= size || !entries[ids->at[i]].flags)
            return 0;
        const Entry *entry = &entries[ids->at[i]];
        any |= entry->flags;
        partial += entry->flags & PARTIAL;
        length += entry->flags & dropped ? 0 : entry->length;
    }
    row->length = (size_t)length, row->partial = (Py_ssize_t)(partial / PARTIAL);
    return length > PY_SSIZE_T_MAX / 8 ? any | FOR_STOCK : any;
}

/* The backend's text for `ids`; may decline. */
PyObject *row_text(Table *table, PyObject *backend, Ids *ids, int skip_special, int cleans_up)
{
    Row row = {table, ids->at, 0, 0, 0, skip_special ? SPECIAL : 0, table->settings.strips_first_space, cleans_up};
    int flags = measure(ids, &row);
    if (!flags && table_fill(table, backend, ids) == 0)
        flags = measure(ids, &row);
    if (!flags || flags & FOR_STOCK)
        return NULL;
    if (!row.length)
        return PyUnicode_New(0, 0);
    while (table->entries[*row.ids].flags & row.dropped || !table->entries[*row.ids].length)
        row.ids++;
    row.count = ids->count - (row.ids - ids->at);
    if (table->entries[*row.ids].flags & ODD_FIRST)
        return NULL;
    return flags & NON_ASCII || cleans_up ? unicode_text(&row) : ascii_text(&row);
}
