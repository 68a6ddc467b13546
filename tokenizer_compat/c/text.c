/* From a row of ids to its text. One pass joins the tokens' bytes, which for ASCII are the text. Otherwise they are
 * read as UTF-8 or, where many tokens hold whole characters, the text is put together from each one's ready UTF-16. */
#include "decoder.h"

enum { FEW_BYTES = 4096 };

typedef struct {
    const Table *table;
    Ids *ids;
    int dropped, strip, cleans_up;
    Py_ssize_t non_ascii, partial; /* how many of its tokens are */
    char *bytes;
    size_t length, room; /* beyond `room` there is SLACK */
} Row;

static int grow(Row *row, size_t needed)
{
    const size_t room = Py_MAX(2 * needed, 5 * (size_t)row->ids->count);
    const int on_stack = row->room == FEW_BYTES;
    char *bytes = needed <= PY_SSIZE_T_MAX / 8 ? PyMem_Realloc(on_stack ? NULL : row->bytes, room + SLACK) : NULL;
    if (!bytes)
        return PyErr_NoMemory(), -1;
    if (on_stack)
        memcpy(bytes, row->bytes, FEW_BYTES + SLACK);
    row->bytes = bytes, row->room = room;
    return 0;
}

/* Joins the bytes, and takes the ids from `numbers` if given. 0 if an entry is missing; -1 declines or fails. */
static inline int gather(Row *row, PyObject *const *numbers)
{
    const Entry *const entries = row->table->entries;
    const char *const arena = row->table->arena;
    uint32_t *const ids = row->ids->at;
    const uint64_t size = row->table->size;
    const int telling = FILLED | FOR_STOCK | LONG | row->dropped;
    char *out = row->bytes, *limit = out + row->room;
    uint64_t non_ascii = 0, partial = 0;
    for (Py_ssize_t i = 0, count = row->ids->count; i < count; i++) {
        const uint64_t id = numbers ? (uint64_t)small_id(numbers[i]) : ids[i];
        if (id >= size)
            return 0;
        if (numbers)
            ids[i] = (uint32_t)id;
        const Entry entry = entries[id];
        if ((entry.flags & telling) == FILLED && out <= limit) {
            memcpy(out, arena + entry.offset, OVERCOPY);
        } else if (!entry.flags || entry.flags & FOR_STOCK) {
            return entry.flags ? -1 : 0;
        } else if (entry.flags & row->dropped) {
            continue;
        } else {
            const size_t length = out - row->bytes;
            if (length + entry.length > row->room && grow(row, length + entry.length) < 0)
                return -1;
            out = row->bytes + length, limit = row->bytes + row->room;
            memcpy(out, arena + entry.offset, entry.length);
        }
        out += entry.length;
        non_ascii += entry.flags & NON_ASCII, partial += entry.flags & PARTIAL;
    }
    row->length = out - row->bytes;
    row->non_ascii = (Py_ssize_t)(non_ascii / NON_ASCII), row->partial = (Py_ssize_t)(partial / PARTIAL);
    return 1;
}

static int read_numbers(PyObject *const *numbers, Ids *ids)
{
    int64_t any = 0;
    for (Py_ssize_t i = 0; i < ids->count; i++) {
        const int64_t id = small_id(numbers[i]);
        any |= id;
        ids->at[i] = (uint32_t)id;
    }
    return any >= 0;
}

static PyObject *unicode_text(const Row *row)
{
    Py_UCS2 few[FEW_BYTES + SLACK];
    Py_UCS2 *const units = row->length <= FEW_BYTES ? few : PyMem_New(Py_UCS2, row->length + SLACK);
    if (!units)
        return PyErr_NoMemory();
    Reader reader = {.out = units};
    const int has_runs = row->table->settings.byte_fallback && row->partial;
    if (!has_runs && row->non_ascii - row->partial <= row->ids->count / 16 + 2 * row->partial)
        read_joined(&reader, row->bytes, row->length);
    else
        read_ids(&reader, row->table, row->ids->at, row->ids->count, row->dropped);
    read_end(&reader);
    Py_UCS2 *const start = units + (row->strip && reader.out > units && *units == ' ');
    if (row->cleans_up)
        reader.out = clean_up(start, reader.out);
    PyObject *text = utf16_text(&reader, start);
    if (units != few)
        PyMem_Free(units);
    return text;
}

static inline PyObject *gathered_text(const Row *row)
{
    if (row->non_ascii || row->cleans_up)
        return unicode_text(row);
    const int stripped = row->strip && row->length && *row->bytes == ' ';
    PyObject *text = PyUnicode_New(row->length - stripped, 127);
    if (text)
        memcpy(PyUnicode_1BYTE_DATA(text), row->bytes + stripped, row->length - stripped);
    return text;
}

static inline int starts_oddly(const Row *row)
{
    for (Py_ssize_t i = 0; i < row->ids->count; i++) {
        const Entry *entry = &row->table->entries[row->ids->at[i]];
        if (!(entry->flags & row->dropped))
            return entry->flags & ODD_FIRST;
    }
    return 0;
}

/* The backend's text for `ids`, which are still to be read from `numbers` if those are given. May decline. */
PyObject *row_text(Table *table, PyObject *backend, Ids *ids, PyObject *const *numbers, int options)
{
    char few[FEW_BYTES + SLACK];
    const int strip = options & AT_START && table->settings.strips_first_space;
    Row row = {table, ids, options & SKIPS_SPECIAL ? SPECIAL : 0, strip, options & CLEANS_UP, 0, 0, few, 0, FEW_BYTES};
    int gathered = numbers ? gather(&row, numbers) : gather(&row, NULL);
    if (!gathered && (!numbers || read_numbers(numbers, ids)) && table_fill(table, backend, ids) == 0)
        gathered = gather(&row, NULL);
    PyObject *text = gathered > 0 && !(strip && starts_oddly(&row)) ? gathered_text(&row) : NULL;
    if (row.bytes != few)
        PyMem_Free(row.bytes);
    return text;
}

/* The text of one filled id on its own; `options` is AT_START or 0. May decline. */
PyObject *token_text(Table *table, uint32_t id, int options)
{
    const uint64_t key = (uint64_t)id << 1 | (options && table->settings.strips_first_space);
    struct Cached *slot = &table->cache[id % CACHED];
    if (!slot->text || slot->key != key) {
        Ids ids;
        ids_reserve(&ids, 1);
        ids.at[0] = id;
        PyObject *text = row_text(table, NULL, &ids, NULL, options);
        if (!text)
            return NULL;
        Py_XSETREF(slot->text, text);
        slot->key = key;
    }
    return Py_NewRef(slot->text);
}
