/* From a row of ids to its text. */
#include "decoder.h"

enum { ON_STACK = 8192 };

typedef struct {
    char *bytes;
    size_t length, room; /* beyond the room there is SLACK */
    size_t unready;      /* how many entries are NO_UTF16 */
    size_t non_ascii;    /* and how many are NON_ASCII */
    int flags;           /* the union of those of the entries */
    char on_stack[ON_STACK + SLACK];
} Joined;

static Outcome grow(Joined *joined, size_t needed)
{
    const int was_on_stack = joined->bytes == joined->on_stack;
    char *bytes = PyMem_Realloc(was_on_stack ? NULL : joined->bytes, 2 * needed + SLACK);
    if (!bytes)
        return out_of_memory();
    if (was_on_stack)
        memcpy(bytes, joined->on_stack, joined->length);
    joined->bytes = bytes;
    joined->room = 2 * needed;
    return DONE;
}

static inline Outcome join_bytes(const Row *row, Joined *joined)
{
    const Entry *const entries = row->table->entries;
    SHARED const uint32_t *const places = row->table->places;
    const uint32_t *const ids = row->ids;
    const Py_ssize_t count = row->count;
    const int unusual = MISSING | FOR_STOCK | LONG | row->dropped;
    char *out = joined->bytes;
    const char *limit = out + joined->room;
    int flags = 0;
    size_t unready = 0, non_ascii = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        const uint32_t place = places[ids[i]];
        const Entry *const entry = &entries[place];
        const size_t length = entry->length;
        const int own = entry->flags;
        if (own & unusual || out >= limit) {
            if (own & (MISSING | FOR_STOCK))
                return DECLINED;
            if (own & row->dropped)
                continue;
            const size_t extra = own & LONG ? (size_t)PyBytes_GET_SIZE(long_bytes(entry)) : 0;
            joined->length = out - joined->bytes;
            if (joined->length + extra >= joined->room &&
                grow(joined, joined->length + extra + 2 * (count - i)) == FAILED)
                return FAILED;
            out = joined->bytes + joined->length;
            limit = joined->bytes + joined->room;
            if (extra)
                memcpy(out, PyBytes_AS_STRING(long_bytes(entry)), extra);
            out += extra;
        }
        flags |= own;
        unready += own & NO_UTF16;
        non_ascii += own & NON_ASCII;
        memcpy(out, entry, sizeof *entry);
        out += length;
    }
    joined->length = out - joined->bytes;
    joined->flags = flags;
    joined->unready = unready / NO_UTF16;
    joined->non_ascii = non_ascii / NON_ASCII;
    return DONE;
}

/* Writes UTF-8 as UTF-16, and returns the end of that, or NULL if it is not valid. */
Py_UCS2 *read_utf8(const char *bytes, size_t length, Py_UCS2 *out, int *has_surrogates)
{
    static const uint32_t lowest[] = {0, 0x80, 0x800, 0x10000};
    const uint8_t *at = (const uint8_t *)bytes, *const end = at + length;
    while (at < end) {
        uint32_t code = *at++;
        if (code >= 0x80) {
            const int more = 1 + (code >= 0xE0) + (code >= 0xF0);
            if (code < 0xC0 || code > 0xF4 || end - at < more)
                return NULL;
            code &= 0x3F >> more;
            for (int i = 0; i < more; i++) {
                if ((*at & 0xC0) != 0x80)
                    return NULL;
                code = code << 6 | (*at++ & 0x3F);
            }
            if (code < lowest[more] || code > 0x10FFFF || Py_UNICODE_IS_SURROGATE(code))
                return NULL;
        }
        if (code > 0xFFFF) {
            *has_surrogates = 1;
            *out++ = (Py_UCS2)(0xD7C0 + (code >> 10));
            code = 0xDC00 | (code & 0x3FF);
        }
        *out++ = (Py_UCS2)code;
    }
    return out;
}

/* Does what `read_utf8` does, for text that is nearly all ASCII. It reads up to SLACK past the end. */
static Py_UCS2 *widen(const char *bytes, size_t length, Py_UCS2 *out, int *has_surrogates)
{
    for (const char *const end = bytes + length; bytes < end && out;) {
        uint64_t words[2];
        uint8_t block[sizeof words];
        memcpy(words, bytes, sizeof words);
        memcpy(block, bytes, sizeof block);
        size_t size = Py_MIN(sizeof block, (size_t)(end - bytes));
        if (size == sizeof block && !((words[0] | words[1]) & 0x8080808080808080)) {
            for (size_t i = 0; i < sizeof block; i++)
                out[i] = block[i];
            out += size;
        } else {
            while (bytes + size < end && (bytes[size] & 0xC0) == 0x80)
                size++;
            out = read_utf8(bytes, size, out, has_surrogates);
        }
        bytes += size;
    }
    return out;
}

/* Writes the row as UTF-16: most tokens have theirs ready, and each run of the others is read from the joined bytes.
 * A run of ByteFallback tokens that is not UTF-8 gives U+FFFD for each byte. Any other such run gives NULL. */
static inline Py_UCS2 *join_units(const Row *row, const char *bytes, Py_UCS2 *out, int *has_surrogates)
{
    const Table *const table = row->table;
    const Utf16 *const ready = table->utf16;
    for (Py_ssize_t i = 0; i < row->count && out;) {
        const uint32_t place = table->places[row->ids[i]];
        const size_t length = ready[place].length;
        if (length) {
            bytes += ready[place].entry_length;
            memcpy(out, &ready[place], sizeof *ready);
            out += length;
            i++;
            continue;
        }
        const char *const run = bytes;
        int kind = 0;
        for (; i < row->count; i++) {
            const Entry *const entry = entry_of(table, row->ids[i]);
            if (entry->flags & row->dropped)
                continue;
            if (kind && (entry->flags & (NO_UTF16 | BYTE)) != kind)
                break;
            kind = NO_UTF16 | (entry->flags & BYTE);
            bytes += entry->flags & LONG ? PyBytes_GET_SIZE(long_bytes(entry)) : entry->length;
        }
        Py_UCS2 *const start = out;
        out = read_utf8(run, bytes - run, start, has_surrogates);
        if (!out && kind & BYTE)
            for (out = start; out - start < bytes - run; out++)
                *out = 0xFFFD;
    }
    return out;
}

static int is_latin_1(const Py_UCS2 *start, const Py_UCS2 *end)
{
    while (start < end && *start <= 0xFF)
        start++;
    return start == end;
}

/* A long text is written straight into a str, since new memory costs more than the writing. */
static Outcome text_from_units(const Row *row, const Joined *joined, PyObject **text)
{
    Py_UCS2 on_stack[ON_STACK + SLACK];
    PyObject *wide = NULL;
    if (joined->length > ON_STACK && made(PyUnicode_New(joined->length + SLACK, 0xFFFF), &wide) == FAILED)
        return FAILED;
    Py_UCS2 *const units = wide ? PyUnicode_2BYTE_DATA(wide) : on_stack;
    int has_surrogates = 0, order = PY_LITTLE_ENDIAN ? -1 : 1;
    const Py_UCS2 *end = NULL;
    if (joined->non_ascii <= (size_t)row->count / 32)
        end = widen(joined->bytes, joined->length, units, &has_surrogates);
    if (!end)
        end = join_units(row, joined->bytes, units, &has_surrogates);
    const Py_UCS2 *const start = units + (end && row->table->strips_first_space && *units == ' ');
    Outcome outcome = DECLINED;
    if (end && has_surrogates) {
        outcome = made(PyUnicode_DecodeUTF16((const char *)start, 2 * (end - start), NULL, &order), text);
    } else if (end && (!wide || is_latin_1(start, end))) {
        outcome = made(PyUnicode_FromKindAndData(PyUnicode_2BYTE_KIND, start, end - start), text);
    } else if (end) {
        memmove(units, start, (end - start) * sizeof *units);
        outcome = PyUnicode_Resize(&wide, end - start) < 0 ? FAILED : made(Py_NewRef(wide), text);
    }
    Py_XDECREF(wide);
    return outcome;
}

static inline Outcome ascii_text(const char *bytes, size_t length, PyObject **text)
{
    if (made(PyUnicode_New(length, 127), text) == FAILED)
        return FAILED;
    memcpy(PyUnicode_1BYTE_DATA(*text), bytes, length);
    return DONE;
}

static inline int starts_oddly(const Row *row)
{
    for (Py_ssize_t i = 0; i < row->count; i++) {
        const int flags = entry_of(row->table, row->ids[i])->flags;
        if (!(flags & row->dropped))
            return flags & ODD_FIRST;
    }
    return 0;
}

static inline Outcome joined_text(const Row *row, Joined *joined, PyObject **text)
{
    if (row->table->strips_first_space && starts_oddly(row))
        return DECLINED;
    const int has_byte_runs = joined->flags & BYTE && joined->flags & NON_ASCII;
    if (has_byte_runs && row->clean_up)
        return DECLINED;
    if (has_byte_runs || (joined->flags & NON_ASCII && !row->clean_up && joined->unready <= (size_t)row->count / 8)) {
        const Outcome outcome = text_from_units(row, joined, text);
        if (outcome != DECLINED)
            return outcome;
    }
    const int stripped = row->table->strips_first_space && joined->length && *joined->bytes == ' ';
    char *const bytes = joined->bytes + stripped;
    size_t length = joined->length - stripped;
    if (row->clean_up)
        length = clean_up(row->clean_up, bytes, length);
    if (joined->flags & NON_ASCII)
        return made(PyUnicode_DecodeUTF8(bytes, length, "replace"), text);
    return ascii_text(bytes, length, text);
}

/* The backend's text for a row. Declines if an entry is missing, or is one that only the backend can read. */
Outcome row_text(const Row *row, PyObject **text)
{
    Joined joined;
    joined.bytes = joined.on_stack;
    joined.room = ON_STACK;
    Outcome outcome = join_bytes(row, &joined);
    if (outcome == DONE)
        outcome = joined_text(row, &joined, text);
    if (joined.bytes != joined.on_stack)
        PyMem_Free(joined.bytes);
    return outcome;
}
