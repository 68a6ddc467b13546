/* The decoder: a table of each id's bytes (table.c), the `decode` and `batch_decode` methods that read it (method.c),
 * and DecodeStream (stream.c). What a token's bytes are is decided in Python, in core/decode_table.py.
 *
 * Everything here runs under the GIL. Ids are copied before they are used, and pointers into a table are read anew
 * after each call into Python, so other threads may change a list, or the tokenizer, at any time.
 *
 * A function that "declines" returns NULL, or 0, with no exception set: the input is for stock to handle. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>

enum {
    SPECIAL = 1,    /* dropped by skip_special_tokens */
    BYTE = 2,       /* a ByteFallback token */
    ODD_FIRST = 4,  /* at the start of a text, it is more than its bytes less a space */
    FOR_STOCK = 8,  /* no bytes describe it */
    NON_ASCII = 16,
    FILLED = 32,
    FLAG_BITS = 8,
    OVERCOPY = 16,  /* short tokens are copied at this fixed width, and the arena is that much longer */
    FEW_IDS = 512,
};

typedef struct {
    uint32_t offset;
    uint32_t meta; /* length << FLAG_BITS | flags; 0 until it is filled */
} Entry;

typedef struct {
    PyObject_HEAD
    Entry *entries;
    size_t size;
    char *arena;
    size_t arena_used, arena_size;
    PyObject *fill;  /* fill(table, backend, ids), or NULL where the table does not cover the decoder */
    uint64_t epoch;
    int byte_fallback, strips_first_space, is_bpe;
} Table;

typedef struct {
    uint32_t *at;
    Py_ssize_t count;
    uint32_t few[FEW_IDS];
} Ids;

typedef struct {
    PyObject *table, *backend, *decode, *clean_up, *clean_up_bpe, *clean_up_method, *skip, *spaces, *step;
} Names;

extern Names names;
extern uint64_t epoch;       /* a table from an earlier one is stale */
extern PyObject *make_table; /* make_table(backend), or NULL while changes to backends are not watched */
extern PyObject *stream_fallback; /* stream_fallback(ids, skip_special_tokens) makes a stream that needs no table */
extern PyTypeObject TableType, MethodType, StreamType;

int ids_reserve(Ids *ids, Py_ssize_t count);
void ids_free(Ids *ids);

Table *table_of(PyObject *backend, PyObject *backend_dict);
int table_fill(Table *table, PyObject *backend, Ids *ids);
PyObject *table_text(Table *table, PyObject *backend, Ids *ids, int skip_special, int *needs_clean_up);
PyObject *ascii_text(const char *bytes, Py_ssize_t length);

/* The value of an int that is at least 0 and fits one digit, or else -1. */
static inline int64_t small_id(PyObject *number)
{
    if (!PyLong_CheckExact(number))
        return -1;
#if PY_VERSION_HEX >= 0x030C0000
    return PyUnstable_Long_IsCompact((PyLongObject *)number) ? PyUnstable_Long_CompactValue((PyLongObject *)number) : -1;
#else
    Py_ssize_t digits = Py_SIZE(number);
    return digits == 1 ? (int64_t)((PyLongObject *)number)->ob_digit[0] : digits == 0 ? 0 : -1;
#endif
}
