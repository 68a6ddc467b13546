/* What the three parts of `decode` and `batch_decode` share. */
#include "decoder.h"

enum { ONE_ID = 1, ROW = 2, BATCH = 4 }; /* the shapes of input */

/* What Python gives to a Method: see `Method` in _native.pyi. */
enum {
    STOCK,
    FIRST_NAME,
    SKIPPED,
    SKIPPED_IN_BACKEND,
    CLEAN_UP_METHOD,
    CLEAN_UP_PATTERNS,
    CLEAN_UP_BPE,
    MAKE_TABLE,
    CONVERT,
    UNWRAP,
    PARTS
};

/* The last tokenizer that passed the checks. The rest is borrowed, and good while both stamps are current. */
typedef struct {
    Stamp of_tokenizer, of_backend;
    PyObject *backend, *clean_up;
    Table *table;
} Checked;

typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *dict, *weak_references;
    PyObject *parts[PARTS];
    const State *state;
    Checked last;
    int shapes; /* those that it takes */
} Method;

typedef struct {
    Method *method;
    PyObject *backend;
    Row row; /* its ids are set for each row in turn */
} Call;

HIDDEN Outcome prepare(Call *call, PyObject *tokenizer, PyObject *dict);
HIDDEN Outcome choose_clean_up(Call *call, PyObject *tokenizer, PyObject *dict, PyObject *asked);
HIDDEN int is_early(Table *table, PyObject *input);
HIDDEN Outcome decode_any(Call *call, PyObject *input, int shapes, PyObject **result);
