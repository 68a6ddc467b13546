/* The decoder: a table of each id's bytes (table.c), the text of a row of ids (text.c, reader.c, clean_up.c),
 * `decode` and `batch_decode` (method.c, bound.c) and DecodeStream (stream.c).
 * What a token's bytes are is decided in Python, in core/decode_table.py.
 *
 * Everything here runs under the GIL. Ids are copied before they are used, and pointers into a table are read anew
 * after each call into Python, so other threads may change a list, or the tokenizer, at any time.
 *
 * A function that "declines" returns NULL, or 0, with no exception set: the input is for stock to handle. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdint.h>

#ifdef __GNUC__
#pragma GCC visibility push(hidden) /* calls between the files then go direct */
#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define PREFETCH(address) __builtin_prefetch(address)
#else
#define RARELY(condition) (condition)
#define PREFETCH(address) ((void)0)
#endif

enum {
    SPECIAL = 1,   /* dropped by skip_special_tokens */
    BYTE = 2,      /* a ByteFallback token */
    ODD_FIRST = 4, /* at the start of a text, it is more than its bytes less a space */
    FOR_STOCK = 8, /* it has no bytes, and yet affects its neighbours */
    NON_ASCII = 16,
    PARTIAL = 32,  /* its text depends on its neighbours, so it has no UTF-16 form */
    FILLED = 64,
    LONG = 128,    /* it has more bytes than OVERCOPY */
    OVERCOPY = 16, /* short tokens are copied at this fixed length; each buffer has SLACK to spare */
    SLACK = 2 * OVERCOPY,
    FEW_IDS = 1024,
    CACHED = 8192, /* how many single tokens keep their text as an object */
};

enum { AT_START = 1, SKIPS_SPECIAL = 2, CLEANS_UP = 4 }; /* the options for a row */

/* At `offset` in the arena lie `length` bytes, and then the same text as `units` of UTF-16. */
typedef struct {
    char head[OVERCOPY]; /* the first of those bytes, which saves most tokens a second cache miss */
    uint32_t offset, length;
    uint16_t units, flags;
    int32_t weight; /* how much it speaks for reading a row by tokens, rather than by bytes */
} Entry;

typedef struct {
    unsigned int size; /* of the model's vocabulary */
    int byte_fallback, strips_first_space, is_bpe;
} Settings;

typedef struct {
    PyObject_HEAD
    Entry *entries;
    size_t size, top; /* how many there is room for, and one past the last that is filled */
    char *arena;
    size_t arena_used, arena_size;
    PyObject *describe; /* describe(backend, id), or NULL where the table does not cover the decoder */
    uint64_t epoch;
    Settings settings;
    struct Cached {
        PyObject *text;
        uint64_t key;
    } *cache;
} Table;

/* UTF-8 to UTF-16, a token at a time, with the backend's rules for what is not UTF-8. */
typedef struct {
    Py_UCS2 *out, *run_start; /* a run is a row of ByteFallback tokens */
    size_t run_bytes;
    uint32_t code;
    uint8_t needed, seen, low, high; /* bytes of the current character, and the range of the next */
    uint8_t run_is_broken, has_surrogates;
} Reader;

typedef struct {
    uint32_t *at;
    Py_ssize_t count;
    uint32_t few[FEW_IDS];
} Ids;

typedef struct {
    PyObject *table, *backend, *decode, *clean_up, *clean_up_bpe, *skip, *spaces, *step;
} Names;

extern Names names;
extern uint64_t epoch;       /* a table from an earlier one is stale */
extern PyObject *make_table; /* make_table(backend), or NULL while changes to backends are not watched */
extern PyObject *stream_fallback; /* stream_fallback(ids, skip_special_tokens) makes a stream that needs no table */
extern PyTypeObject TableType, MethodType, BoundType, StreamType;

Table *table_of(PyObject *backend, PyObject *backend_dict);
int table_fill(Table *table, PyObject *backend, Ids *ids);

void read_partial(Reader *reader, const char *bytes, size_t length, int is_fallback_byte);
void read_ids(Reader *reader, const Table *table, const uint32_t *ids, Py_ssize_t count, int skip_special);
void read_joined(Reader *reader, char *bytes, size_t length);
void read_end(Reader *reader);
PyObject *utf16_text(const Reader *reader, const Py_UCS2 *start);
PyObject *token_text(Table *table, uint32_t id, int options);
PyObject *row_text(Table *table, PyObject *backend, Ids *ids, PyObject *const *numbers, int options);
PyObject *bound_new(PyObject *function, PyObject *instance, vectorcallfunc call);
Py_UCS2 *clean_up(Py_UCS2 *text, Py_UCS2 *end);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

/* The value of an int that is at least 0 and fits one digit, or else a negative number. */
static inline int64_t small_id(PyObject *number)
{
    if (RARELY(!PyLong_CheckExact(number)))
        return -1;
    PyLongObject *const value = (PyLongObject *)number;
#if PY_VERSION_HEX >= 0x030C0000
    if (RARELY(value->long_value.lv_tag != 1 << _PyLong_NON_SIZE_BITS)) /* anything but one positive digit */
        return PyUnstable_Long_IsCompact(value) ? PyUnstable_Long_CompactValue(value) : -1;
    return value->long_value.ob_digit[0];
#else
    return RARELY(Py_SIZE(value) != 1) ? -(Py_SIZE(value) != 0) : (int64_t)value->ob_digit[0];
#endif
}

static inline int ids_reserve(Ids *ids, Py_ssize_t count)
{
    ids->count = count;
    ids->at = count <= FEW_IDS ? ids->few : PyMem_New(uint32_t, count);
    return ids->at ? 0 : (PyErr_NoMemory(), -1);
}

static inline void ids_free(Ids *ids)
{
    if (ids->at != ids->few)
        PyMem_Free(ids->at);
}

/* A new reference to the object's __dict__; declines if it has none. */
static inline PyObject *dict_of(PyObject *object)
{
    const Py_ssize_t offset = Py_TYPE(object)->tp_dictoffset;
    PyObject *dict = offset > 0 ? Py_XNewRef(*(PyObject **)((char *)object + offset)) : NULL;
    if (!dict && !(dict = PyObject_GenericGetDict(object, NULL)))
        PyErr_Clear();
    return dict;
}

/* Up to Python 3.13, every state of every dict has a number of its own (PEP 509). 0 means unknown. */
static inline uint64_t version_of(PyObject *dict)
{
#if PY_VERSION_HEX < 0x030E0000
    if (PY_VERSION_HEX >= 0x030D0000 && ((PyDictObject *)dict)->ma_values)
        return 0; /* the values may lie in the instance, and change behind the dict's back */
    _Py_COMP_DIAG_PUSH
    _Py_COMP_DIAG_IGNORE_DEPR_DECLS
    return ((PyDictObject *)dict)->ma_version_tag;
    _Py_COMP_DIAG_POP
#else
    return (void)dict, 0;
#endif
}

/* The last lookup of one name. The value is borrowed, and good while the version lasts. */
typedef struct {
    uint64_t version;
    PyObject *value;
} Memo;

static inline PyObject *look_up(PyObject *dict, PyObject *name, Memo *memo)
{
    const uint64_t version = version_of(dict);
    if (RARELY(!version || version != memo->version))
        *memo = (Memo){version, PyDict_GetItemWithError(dict, name)};
    return memo->value;
}

/* 0 for an id that is not filled. */
static inline int flags_of(const Table *table, int64_t id)
{
    return id >= 0 && (uint64_t)id < table->size ? table->entries[id].flags : 0;
}
