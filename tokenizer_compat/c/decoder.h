/* The decoder: a table of each id's text (table.c), the text of a row of ids (text.c, clean_up.c), `decode` and
 * `batch_decode` (method.c, checks.c, input.c), and the common step of a DecodeStream (stream.c). What a token's bytes
 * are is decided in Python, in table.py. shortcut.c and rows.c are no part of it, but glue for encoding.
 *
 * An entry is written once, under the table's lock, and never moves, so reading takes no lock. When a tokenizer
 * changes, its table is replaced. Ids are copied before they are used, so other threads may change a list. */
#include "compat.h"

#ifdef __GNUC__
#define HIDDEN __attribute__((visibility("hidden"))) /* calls between the files then go direct */
#define PREFETCH(address) __builtin_prefetch(address)
#else
#define HIDDEN
#define PREFETCH(address)
#endif

/* What every function that can fail returns. A result, if it has one, is stored through its last argument. */
typedef enum {
    FAILED = -1,  /* an exception is set */
    DECLINED = 0, /* the input is for Python code to handle */
    DONE = 1,
} Outcome;

/* The flags of an entry. Python sets the first four. */
enum {
    SPECIAL = 1,    /* skip_special_tokens drops it */
    BYTE = 2,       /* it is a ByteFallback token */
    ODD_FIRST = 4,  /* at the start of a text, it is not just its bytes less a space */
    FOR_STOCK = 8,  /* it has no bytes, and yet affects its neighbours */
    NON_ASCII = 16, /* it has a byte past 127 */
    LONG = 32,      /* its bytes lie in a bytes object */
    NO_UTF16 = 64,  /* it is not whole characters of the BMP, or is LONG, BYTE or SPECIAL */
    MISSING = 128,  /* it is the entry of every id that has not been filled */
};

/* Entries are copied whole, whatever their length, so each buffer has SLACK to spare. */
enum { MOST_BYTES = 30, MOST_UNITS = 15, SLACK = 32 };

typedef struct {
    char bytes[MOST_BYTES]; /* if it is LONG, a pointer to the bytes object */
    uint8_t length, flags;
} Entry;

typedef struct {
    Py_UCS2 units[MOST_UNITS];
    uint8_t length;       /* 0 if the entry is NO_UTF16 */
    uint8_t entry_length; /* so that reading a row need not look at both */
} Utf16;

/* The text of one token as an object, once it has been asked for. */
typedef struct {
    PyObject *SHARED alone;
    PyObject *SHARED in_stream;
} Texts;

typedef struct {
    PyObject_HEAD
    const void *backend; /* the one that it is for; only compared */
    SHARED int is_open;  /* false until the rest is set, and again once the backend has changed */
    SHARED int grace;    /* how many more ids go to stock */
    int byte_fallback, strips_first_space, is_bpe;
    uint32_t size, filled;   /* the number of ids that it has room for, and of entries */
    SHARED uint32_t *places; /* by id: where its entry is, or 0 */
    Entry *entries;          /* in the order of filling, after the one that is MISSING */
    Utf16 *utf16;            /* in the same order */
    Texts *texts;
} Table;

/* The names that the module has interned. */
enum {
    TABLE,
    BACKEND,
    FILL,
    SLOW_STEP,
    SKIP_SPECIAL,
    CLEAN_UP,
    SPACES_BETWEEN,
    CACHE,
    SHORTCUTS,
    IS_CURRENT,
    ENCODE,
    IDS,
    SOURCE,
    DATA,
    ENCODINGS,
    N_SEQUENCES,
    NAMES
};

typedef struct {
    PyTypeObject *table_type, *shortcut_type;
    PyObject *names[NAMES], *no_arguments;
    Watchers watchers;
} State;

/* One row of ids, and how to decode it. */
typedef struct {
    Table *table;
    const uint32_t *ids;
    Py_ssize_t count;
    int dropped;        /* SPECIAL or 0 */
    PyObject *clean_up; /* a tuple of the bytes that lose their spaces, or NULL */
} Row;

HIDDEN extern PyType_Spec table_spec, method_spec, stream_spec, shortcut_spec;

HIDDEN PyObject *take_shortcut(PyObject *module, PyObject *const *args, Py_ssize_t count);
HIDDEN PyObject *split_rows(PyObject *module, PyObject *args);
HIDDEN PyObject *place_in_rows(PyObject *module, PyObject *args);
HIDDEN Outcome find_table(const State *state, PyObject *backend, PyObject *backend_dict, Table **table);
HIDDEN Outcome row_text(const Row *row, PyObject **text);
HIDDEN void keep_text(Table *table, PyObject * SHARED * slot, PyObject *text);
HIDDEN Py_UCS2 *read_utf8(const char *bytes, size_t length, Py_UCS2 *out, int *has_surrogates);
HIDDEN size_t clean_up(PyObject *patterns, char *bytes, size_t length);

/* The value of a small exact int that is not negative, or else a number past the end of any table. */
static inline size_t small_id(PyObject *number)
{
    if (!PyLong_CheckExact(number) || !PyUnstable_Long_IsCompact((PyLongObject *)number))
        return SIZE_MAX;
    return (size_t)PyUnstable_Long_CompactValue((PyLongObject *)number);
}

static inline Outcome made(PyObject *object, PyObject **result)
{
    *result = object;
    return object ? DONE : FAILED;
}

static inline Outcome out_of_memory(void)
{
    PyErr_NoMemory();
    return FAILED;
}

static inline PyObject *long_bytes(const Entry *entry)
{
    PyObject *bytes;
    memcpy(&bytes, entry->bytes, sizeof bytes);
    return bytes;
}

/* The entry of an id that the table has room for. */
static inline const Entry *entry_of(const Table *table, size_t id)
{
    const uint32_t place = table->places[id]; /* on its own, since gcc 12 does not load a subscript atomically */
    return &table->entries[place];
}

/* A new reference to an object's __dict__, or NULL, with no exception, if it has none. */
static inline PyObject *dict_of(PyObject *object)
{
    PyObject *dict = PyObject_GenericGetDict(object, NULL);
    if (!dict)
        PyErr_Clear();
    return dict;
}
