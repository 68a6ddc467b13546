/* Stands in for `decode` or `batch_decode`. It handles the common calls and gives every other one to stock,
 * which therefore raises all the errors. A Python wrapper alone would cost more than a short decode. */
#include "method.h"

static inline int is_name(PyObject *keyword, PyObject *name)
{
    if (keyword == name)
        return 1;
    return PyUnicode_GET_LENGTH(keyword) == PyUnicode_GET_LENGTH(name) && !PyUnicode_Compare(keyword, name);
}

/* `args` are the tokenizer, `count` more, and one for each keyword. */
static inline Outcome try_call(Method *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords,
                               PyObject **result)
{
    const State *state = self->state;
    PyObject *input = count > 0 ? args[1] : NULL, *skip = count > 1 ? args[2] : NULL, *cleaning = Py_None;
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); i++) {
        PyObject *keyword = PyTuple_GET_ITEM(keywords, i), *value = args[1 + count + i];
        const int is_skip = is_name(keyword, state->names[SKIP_SPECIAL]);
        const int is_input = !is_skip && is_name(keyword, self->parts[FIRST_NAME]);
        if ((is_skip && skip) || (is_input && input))
            return DECLINED;
        if (is_skip)
            skip = value;
        else if (is_input)
            input = value;
        else if (is_name(keyword, state->names[CLEAN_UP]))
            cleaning = value;
        else if (!Py_IsFalse(value) && !is_name(keyword, state->names[SPACES_BETWEEN])) /* stock ignores these */
            return DECLINED;
    }
    if (count > 2 || !input || (skip && !PyBool_Check(skip)))
        return DECLINED;
    PyObject *dict = dict_of(args[0]);
    if (!dict)
        return DECLINED;
    Call call = {.method = self, .row.dropped = skip == Py_True ? SPECIAL : 0};
    Outcome outcome = prepare(&call, args[0], dict);
    if (outcome == DONE && call.row.table->grace && is_early(call.row.table, input))
        outcome = DECLINED;
    if (outcome == DONE && !Py_IsNone(cleaning))
        outcome = choose_clean_up(&call, args[0], dict, cleaning);
    if (outcome == DONE) {
        /* Releases differ on whether `decode` applies the tokenizer's own flag to a batch. */
        const int is_in_doubt = self->shapes & ROW && call.row.clean_up && Py_IsNone(cleaning);
        outcome = decode_any(&call, input, is_in_doubt ? ONE_ID | ROW : self->shapes, result);
    }
    Py_XDECREF(call.row.table);
    Py_XDECREF(call.backend);
    Py_DECREF(dict);
    return outcome;
}

static PyObject *method_call(PyObject *object, PyObject *const *args, size_t flagged_count, PyObject *keywords)
{
    Method *self = (Method *)object;
    const Py_ssize_t count = PyVectorcall_NARGS(flagged_count);
    PyObject *result = NULL;
    if (count && try_call(self, args, count - 1, keywords, &result) != DECLINED)
        return result;
    return PyObject_Vectorcall(self->parts[STOCK], args, flagged_count, keywords);
}

static PyObject *method_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    static char *keywords[] = {"stock",
                               "first_name",
                               "skipped",
                               "skipped_in_backend",
                               "clean_up_method",
                               "clean_up_patterns",
                               "clean_up_bpe",
                               "make_table",
                               "convert",
                               "unwrap",
                               "takes_row",
                               "takes_batch",
                               NULL};
    PyObject *parts[PARTS];
    int takes_row, takes_batch;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O$UO!O!O!O!UOOOpp", keywords, &parts[STOCK], &parts[FIRST_NAME],
                                     &PyTuple_Type, &parts[SKIPPED], &PyTuple_Type, &parts[SKIPPED_IN_BACKEND],
                                     &PyTuple_Type, &parts[CLEAN_UP_METHOD], &PyTuple_Type, &parts[CLEAN_UP_PATTERNS],
                                     &parts[CLEAN_UP_BPE], &parts[MAKE_TABLE], &parts[CONVERT], &parts[UNWRAP],
                                     &takes_row, &takes_batch))
        return NULL;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(parts[CLEAN_UP_PATTERNS]); i++)
        if (PyBytes_Size(PyTuple_GET_ITEM(parts[CLEAN_UP_PATTERNS], i)) < 1)
            return PyErr_Format(PyExc_TypeError, "each of clean_up_patterns must be bytes, and not empty");
    Method *self = (Method *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    for (int i = 0; i < PARTS; i++)
        self->parts[i] = Py_NewRef(parts[i]);
    self->vectorcall = method_call;
    self->state = PyType_GetModuleState(type);
    self->shapes = (takes_row ? ONE_ID | ROW : 0) | (takes_batch ? BATCH : 0);
    return (PyObject *)self;
}

static int method_traverse(PyObject *object, visitproc visit, void *arg)
{
    Method *self = (Method *)object;
    for (int i = 0; i < PARTS; i++)
        Py_VISIT(self->parts[i]);
    Py_VISIT(self->dict);
    Py_VISIT(Py_TYPE(object));
    return 0;
}

static void method_dealloc(PyObject *object)
{
    Method *self = (Method *)object;
    PyTypeObject *type = Py_TYPE(object);
    PyObject_GC_UnTrack(object);
    PyObject_ClearWeakRefs(object);
    for (int i = 0; i < PARTS; i++)
        Py_DECREF(self->parts[i]);
    Py_XDECREF(self->dict);
    type->tp_free(object);
    Py_DECREF(type);
}

static PyObject *method_bind(PyObject *self, PyObject *instance, PyObject *Py_UNUSED(type))
{
    return instance && !Py_IsNone(instance) ? PyMethod_New(self, instance) : Py_NewRef(self);
}

/* To `inspect` and `mock` it looks like the function that it stands in for. */
static PyObject *method_getattr(PyObject *self, PyObject *name)
{
    PyObject *found = PyObject_GenericGetAttr(self, name);
    if (found || !PyErr_ExceptionMatches(PyExc_AttributeError))
        return found;
    PyErr_Clear();
    return PyObject_GetAttr(((Method *)self)->parts[STOCK], name);
}

static PyObject *method_class(PyObject *self, void *Py_UNUSED(closure))
{
    return PyObject_Type(((Method *)self)->parts[STOCK]);
}

static PyGetSetDef method_getset[] = {
    {"__class__", method_class, NULL, NULL, NULL},
    {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, NULL, NULL},
    {NULL, NULL, NULL, NULL, NULL},
};

static PyMemberDef method_members[] = {
    {"__vectorcalloffset__", Py_T_PYSSIZET, offsetof(Method, vectorcall), Py_READONLY, NULL},
    {"__dictoffset__", Py_T_PYSSIZET, offsetof(Method, dict), Py_READONLY, NULL},
    {"__weaklistoffset__", Py_T_PYSSIZET, offsetof(Method, weak_references), Py_READONLY, NULL},
    {NULL, 0, 0, 0, NULL},
};

static PyType_Slot method_slots[] = {
    {Py_tp_new, method_new},         {Py_tp_dealloc, method_dealloc}, {Py_tp_traverse, method_traverse},
    {Py_tp_call, PyVectorcall_Call}, {Py_tp_descr_get, method_bind},  {Py_tp_getattro, method_getattr},
    {Py_tp_getset, method_getset},   {Py_tp_members, method_members}, {0, NULL},
};

PyType_Spec method_spec = {
    .name = "tokenizer_compat._native.Method",
    .basicsize = sizeof(Method),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR |
             Py_TPFLAGS_IMMUTABLETYPE,
    .slots = method_slots,
};
