/* From a row of ids to its text. One pass joins the tokens' bytes, which for ASCII are the text. Otherwise they are
 * read as UTF-8 or, where many tokens hold whole characters, the text is put together from each one's ready UTF-16.
 * A long row goes in pieces, whose buffers stay in the CPU's cache. */
#include "decoder.h"

enum { FEW_BYTES = 8192, PIECE = FEW_BYTES - 512, AHEAD = 64 };

typedef struct {
    const Table *table;
    Ids *ids;
    int options, dropped;
    char *bytes;
    size_t room; /* beyond it there is SLACK */
} Row;

typedef struct {
    const uint32_t *ids;
    Py_ssize_t count, weight; /* the sum of its entries' */
    size_t length;
    int flags; /* the union of its entries' */
} Piece;

static int grow(Row *row, size_t needed)
{
    const int on_stack = row->room == FEW_BYTES;
    char *bytes = needed <= PY_SSIZE_T_MAX / 8 ? PyMem_Realloc(on_stack ? NULL : row->bytes, 2 * needed + SLACK) : NULL;
    if (!bytes)
        return PyErr_NoMemory(), -1;
    if (on_stack)
        memcpy(bytes, row->bytes, FEW_BYTES + SLACK);
    row->bytes = bytes, row->room = 2 * needed;
    return 0;
}

/* Joins the bytes of the piece that starts at `first`, and takes its ids from `numbers` if given.
 * 0 if an entry is missing; -1 declines or fails. */
static inline int gather(Row *row, PyObject *const *numbers, Py_ssize_t first, Piece *piece)
{
    const Entry *const entries = row->table->entries;
    uint32_t *const ids = row->ids->at + (numbers ? 0 : first);
    const uint64_t size = row->table->size;
    const Py_ssize_t count = row->ids->count - first;
    const int telling = FILLED | FOR_STOCK | LONG | row->dropped;
    char *out = row->bytes, *limit = out + PIECE;
    Py_ssize_t i, weight = 0;
    int flags = 0;
    for (i = 0; i < count; i++) {
        if (numbers && i + AHEAD < count)
            PREFETCH(numbers[first + i + AHEAD]);
        const uint64_t id = numbers ? (uint64_t)small_id(numbers[first + i]) : ids[i];
        if (RARELY(id >= size))
            return 0;
        if (numbers)
            ids[i] = (uint32_t)id;
        const Entry *const entry = &entries[id];
        const int own = entry->flags;
        if (RARELY((own & telling) != FILLED || out > limit)) {
            if (!own || own & FOR_STOCK)
                return own ? -1 : 0;
            if (own & row->dropped)
                continue;
            const size_t length = out - row->bytes;
            if (out > limit && entry->units && !(row->options & CLEANS_UP))
                break; /* whole characters do not depend on what comes before them */
            if (length + entry->length > row->room && grow(row, length + entry->length) < 0)
                return -1;
            out = row->bytes + length, limit = row->bytes + (row->options & CLEANS_UP ? row->room : PIECE);
            memcpy(out, row->table->arena + entry->offset, entry->length);
        }
        const size_t length = entry->length;
        weight += entry->weight, flags |= own;
        memcpy(out, entry->head, OVERCOPY);
        out += length;
    }
    *piece = (Piece){ids, i, weight, out - row->bytes, flags};
    return 1;
}

static PyObject *unicode_text(const Row *row, const Piece *piece, int strip)
{
    Py_UCS2 few[FEW_BYTES + SLACK];
    Py_UCS2 *const units = piece->length <= FEW_BYTES ? few : PyMem_New(Py_UCS2, piece->length + SLACK);
    if (!units)
        return PyErr_NoMemory();
    Reader reader = {.out = units};
    if (piece->weight <= piece->count / 16 && !(row->table->settings.byte_fallback && piece->flags & PARTIAL))
        read_joined(&reader, row->bytes, piece->length);
    else
        read_ids(&reader, row->table, piece->ids, piece->count, row->dropped);
    read_end(&reader);
    Py_UCS2 *const start = units + (strip && reader.out > units && *units == ' ');
    if (row->options & CLEANS_UP)
        reader.out = clean_up(start, reader.out);
    PyObject *text = utf16_text(&reader, start);
    if (units != few)
        PyMem_Free(units);
    return text;
}

static inline int starts_oddly(const Row *row, const Piece *piece)
{
    for (Py_ssize_t i = 0; i < piece->count; i++) {
        const int flags = row->table->entries[piece->ids[i]].flags;
        if (!(flags & row->dropped))
            return flags & ODD_FIRST;
    }
    return 0;
}

/* May decline. */
static inline PyObject *piece_text(const Row *row, const Piece *piece, int is_first)
{
    const int strip = is_first && row->options & AT_START && row->table->settings.strips_first_space;
    if (strip && starts_oddly(row, piece))
        return NULL;
    if (piece->flags & NON_ASCII || row->options & CLEANS_UP)
        return unicode_text(row, piece, strip);
    const int stripped = strip && piece->length && *row->bytes == ' ';
    PyObject *text = PyUnicode_New(piece->length - stripped, 127);
    if (text)
        memcpy(PyUnicode_1BYTE_DATA(text), row->bytes + stripped, piece->length - stripped);
    return text;
}

/* Copies `part` after the `used` characters of `text`, which grows, or widens, by a guess at what is to come. */
static int append(PyObject **text, Py_ssize_t used, PyObject *part, Py_ssize_t ids_done, Py_ssize_t ids_left)
{
    const Py_ssize_t length = PyUnicode_GET_LENGTH(part), needed = used + length;
    const Py_UCS4 had = *text ? PyUnicode_MAX_CHAR_VALUE(*text) : 0, widest = Py_MAX(had, PyUnicode_MAX_CHAR_VALUE(part));
    if (widest > had || needed > PyUnicode_GET_LENGTH(*text)) {
        PyObject *larger = PyUnicode_New(needed + needed / 4 + Py_MIN(needed / ids_done + 1, 8) * ids_left, widest);
        if (larger && used && PyUnicode_CopyCharacters(larger, 0, *text, 0, used) < 0)
            Py_CLEAR(larger);
        Py_XSETREF(*text, larger);
    }
    return *text && PyUnicode_CopyCharacters(*text, used, part, 0, length) >= 0 ? 1 : -1;
}

/* Returns as `gather` does, and sets `text` unless it declines or fails. Runs no Python code. */
static int join_pieces(Row *row, PyObject *const *numbers, PyObject **text)
{
    const Py_ssize_t count = row->ids->count;
    Py_ssize_t done = 0, used = 0;
    int status;
    do {
        Piece piece;
        if ((status = numbers ? gather(row, numbers, done, &piece) : gather(row, NULL, done, &piece)) <= 0)
            break;
        PyObject *part = piece_text(row, &piece, !done);
        if (piece.count == count)
            return *text = part, 1;
        done += piece.count;
        status = part ? append(text, used, part, done, count - done) : -1;
        used += part ? PyUnicode_GET_LENGTH(part) : 0;
        Py_XDECREF(part);
    } while (status > 0 && done < count);
    if (status <= 0 || PyUnicode_Resize(text, used) < 0)
        Py_CLEAR(*text);
    return status;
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

/* The backend's text for `ids`, which are still to be read from `numbers` if those are given. May decline. */
PyObject *row_text(Table *table, PyObject *backend, Ids *ids, PyObject *const *numbers, int options)
{
    char few[FEW_BYTES + SLACK];
    Row row = {table, ids, options, options & SKIPS_SPECIAL ? SPECIAL : 0, few, FEW_BYTES};
    PyObject *text = NULL;
    while (!join_pieces(&row, numbers, &text) && (!numbers || read_numbers(numbers, ids)) && !table_fill(table, backend, ids))
        numbers = NULL;
    if (row.bytes != few)
        PyMem_Free(row.bytes);
    return text;
}

/* The text of one filled id on its own; `options` is AT_START or 0. May decline. */
PyObject *token_text(Table *table, uint32_t id, int options)
{
    const uint64_t key = (uint64_t)id << 1 | (options && table->settings.strips_first_space);
    struct Cached *slot = &table->cache[id % CACHED];
    if (RARELY(!slot->text || slot->key != key)) {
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
