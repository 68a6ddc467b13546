/* Stands in for `decode` or `batch_decode`. It handles the common calls and gives every other one to stock,
 * which therefore raises all the errors. A Python wrapper alone would cost more than a short decode. */
#include "decoder.h"
#include <stddef.h>
#include <structmember.h>

/* What the attributes of the last tokenizer and its backend led to; borrowed, and good while their versions last. */
typedef struct {
    uint64_t version, backend_version;
    PyObject *backend, *clean_up;
    Table *table;
} Found;

typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *dict, *weak_references, *stock, *first_name, *as_array, *array_type;
    /* The stock methods that the fast path skips: always, in the backend, and when it cleans up. */
    PyObject *skipped, *skipped_in_backend, *skipped_clean_up;
    unsigned int checked, checked_backend, checked_clean_up;
    Found last;
    int takes_row, takes_batch;
    char active;
} Method;

typedef struct {
    Method *method;
    PyObject *tokenizer, *backend;
    Table *table;
    int options;
} Call;

#define READ_AS(type)                                           \
    for (Py_ssize_t i = 0; i < count; i++) {                    \
        type value;                                             \
        memcpy(&value, start + i * stride, sizeof value);       \
        any |= (uint64_t)value;                                 \
        ids->at[i] = (uint32_t)value;                           \
    }                                                           \
    break

/* The last axis of an array of native integers. */
static int read_axis(const Py_buffer *view, const char *start, Ids *ids)
{
    const Py_ssize_t count = view->ndim ? view->shape[view->ndim - 1] : 1;
    const Py_ssize_t stride = view->ndim ? view->strides[view->ndim - 1] : 0;
    uint64_t any = 0;
    if (ids_reserve(ids, count) < 0)
        return 0;
    switch (Py_ISLOWER(view->format[0]) ? -view->itemsize : view->itemsize) {
    case -8: READ_AS(int64_t);
    case -4: READ_AS(int32_t);
    case -2: READ_AS(int16_t);
    case -1: READ_AS(int8_t);
    case 8: READ_AS(uint64_t);
    case 4: READ_AS(uint32_t);
    case 2: READ_AS(uint16_t);
    case 1: READ_AS(uint8_t);
    default: return 0;
    }
    return any <= UINT32_MAX;
}

/* Opens an array or a tensor; declines anything else. */
static int open_array(Method *method, PyObject *object, Py_buffer *view)
{
    PyObject *array = Py_IS_TYPE(object, (PyTypeObject *)method->array_type)
                          ? Py_NewRef(object)
                          : PyObject_CallOneArg(method->as_array, object);
    int opened = array && array != Py_None && PyObject_GetBuffer(array, view, PyBUF_RECORDS_RO) == 0;
    Py_XDECREF(array);
    if (!opened && PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_Exception))
        PyErr_Clear();
    if (opened && !(view->format[0] && strchr("bBhHiIlLqQ", view->format[0]) && !view->format[1])) {
        PyBuffer_Release(view);
        return 0;
    }
    return opened;
}

static inline int is_list(PyObject *object)
{
    return PyList_CheckExact(object) || PyTuple_CheckExact(object);
}

static PyObject *decode_list(Call *call, PyObject *const *items, Py_ssize_t count)
{
    Ids ids;
    PyObject *text = ids_reserve(&ids, count) ? NULL : row_text(call->table, call->backend, &ids, items, call->options);
    ids_free(&ids);
    return text;
}

static PyObject *decode_axis(Call *call, const Py_buffer *view, Py_ssize_t offset)
{
    Ids ids;
    const int readable = read_axis(view, (const char *)view->buf + offset, &ids);
    PyObject *text = readable ? row_text(call->table, call->backend, &ids, NULL, call->options) : NULL;
    ids_free(&ids);
    return text;
}

static PyObject *decode_row(Call *call, PyObject *row)
{
    Py_buffer view;
    if (is_list(row))
        return decode_list(call, PySequence_Fast_ITEMS(row), PySequence_Fast_GET_SIZE(row));
    if (!open_array(call->method, row, &view))
        return NULL;
    PyObject *text = view.ndim == 1 ? decode_axis(call, &view, 0) : NULL;
    PyBuffer_Release(&view);
    return text;
}

/* The rows of `view`, or else those of `list`. */
static PyObject *decode_batch(Call *call, const Py_buffer *view, PyObject *list)
{
    PyObject *texts = PyList_New(0);
    for (Py_ssize_t i = 0; texts && i < (view ? view->shape[0] : PySequence_Fast_GET_SIZE(list)); i++) {
        PyObject *row = view ? NULL : Py_NewRef(PySequence_Fast_GET_ITEM(list, i));
        PyObject *text = view ? decode_axis(call, view, i * view->strides[0]) : decode_row(call, row);
        if (!text || PyList_Append(texts, text) < 0)
            Py_CLEAR(texts);
        Py_XDECREF(text);
        Py_XDECREF(row);
    }
    return texts;
}

/* A single id that is filled and ordinary needs none of the work of a row. */
static inline PyObject *decode_one(Call *call, PyObject *number)
{
    const int64_t id = small_id(number);
    const int flags = flags_of(call->table, id);
    if (!flags || flags & SPECIAL || call->options & CLEANS_UP)
        return decode_list(call, &number, 1);
    return token_text(call->table, (uint32_t)id, AT_START);
}

static PyObject *decode_any(Call *call, PyObject *input, int takes_batch)
{
    Method *method = call->method;
    PyObject *only = is_list(input) && PySequence_Fast_GET_SIZE(input) == 1 ? PySequence_Fast_GET_ITEM(input, 0) : input;
    if (PyLong_CheckExact(only))
        return method->takes_row ? decode_one(call, only) : NULL;
    if (is_list(input)) {
        if (!PySequence_Fast_GET_SIZE(input) || PyLong_CheckExact(PySequence_Fast_GET_ITEM(input, 0)))
            return method->takes_row ? decode_row(call, input) : NULL;
        return takes_batch ? decode_batch(call, NULL, input) : NULL;
    }
    Py_buffer view;
    if (!open_array(method, input, &view))
        return NULL;
    PyObject *result = view.ndim < 2 && method->takes_row               ? decode_axis(call, &view, 0)
                       : view.ndim == 2 && takes_batch && view.shape[0] ? decode_batch(call, &view, NULL)
                                                                        : NULL;
    PyBuffer_Release(&view);
    return result;
}

/* Whether neither the instance nor its class has replaced any of `methods`, which alternates names and functions
 * (None for one that does not exist).
 * `checked` keeps the version tag of the last class that passed: a change to a class or its bases gives it a new one. */
static inline int is_stock(PyObject *object, PyObject *dict, PyObject *methods, unsigned int *checked)
{
    PyTypeObject *type = Py_TYPE(object);
    const int is_checked = *checked && *checked == type->tp_version_tag;
    for (Py_ssize_t i = 0; (dict || !is_checked) && i < PyTuple_GET_SIZE(methods); i += 2) {
        PyObject *name = PyTuple_GET_ITEM(methods, i), *stock = PyTuple_GET_ITEM(methods, i + 1);
        if ((!is_checked && _PyType_Lookup(type, name) != (stock == Py_None ? NULL : stock)) ||
            (dict && PyDict_GetItemWithError(dict, name)))
            return 0;
    }
    *checked = type->tp_version_tag;
    return 1;
}

static inline int is_name(PyObject *keyword, PyObject *name)
{
    return keyword == name || (PyUnicode_GET_LENGTH(keyword) == PyUnicode_GET_LENGTH(name) && !PyUnicode_Compare(keyword, name));
}

/* Sets the call's backend and table, to new references, unless something stands in the way of the fast path. */
static inline int find_table(Call *call, PyObject *dict)
{
    Method *self = call->method;
    Found *last = &self->last;
    const int same = version_of(dict) && version_of(dict) == last->version;
    if (!is_stock(call->tokenizer, same ? NULL : dict, self->skipped, &self->checked) ||
        !(call->backend = Py_XNewRef(same ? last->backend : PyDict_GetItemWithError(dict, names.backend))))
        return 0;
    const uint64_t version = version_of(dict);
    PyObject *backend_dict = dict_of(call->backend);
    if (!backend_dict)
        return 0;
    const uint64_t backend_version = version_of(backend_dict);
    const int known = same && backend_version && backend_version == last->backend_version && last->table->epoch == epoch;
    if (is_stock(call->backend, known ? NULL : backend_dict, self->skipped_in_backend, &self->checked_backend))
        call->table = known ? (Table *)Py_NewRef(last->table) : table_of(call->backend, backend_dict);
    if (call->table && !known) {
        *last = (Found){version, backend_version, call->backend, PyDict_GetItemWithError(dict, names.clean_up), call->table};
        if (version != version_of(dict) || backend_version != version_of(backend_dict)) /* making the table ran code */
            last->version = 0;
    }
    Py_DECREF(backend_dict);
    return call->table != NULL;
}

/* 1 or 0 for whether stock would clean up, and -1 where that is for stock to say. */
static inline int wants_clean_up(Call *call, PyObject *dict, PyObject *asked)
{
    PyObject *flag = asked && asked != Py_None ? asked : call->method->last.clean_up;
    if (flag != Py_True)
        return flag == Py_False || flag == Py_None ? 0 : -1;
    PyObject *for_bpe = call->table->settings.is_bpe ? PyDict_GetItemWithError(dict, names.clean_up_bpe) : NULL;
    if (for_bpe && for_bpe != Py_True)
        return for_bpe == Py_False ? 0 : -1;
    return is_stock(call->tokenizer, dict, call->method->skipped_clean_up, &call->method->checked_clean_up) ? 1 : -1;
}

static PyObject *try_fast(Method *self, PyObject *tokenizer, PyObject *const *args, Py_ssize_t count, PyObject *keywords)
{
    if (!self->active || count > 2)
        return NULL;
    PyObject *input = count > 0 ? args[0] : NULL, *skip = count > 1 ? args[1] : NULL, *cleaning = NULL;
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); i++) {
        PyObject *keyword = PyTuple_GET_ITEM(keywords, i);
        if (!skip && is_name(keyword, names.skip))
            skip = args[count + i];
        else if (is_name(keyword, names.clean_up))
            cleaning = args[count + i];
        else if (!input && is_name(keyword, self->first_name))
            input = args[count + i];
        else if (!is_name(keyword, names.spaces)) /* which stock ignores */
            return NULL;
    }
    if (!input || (skip && !PyBool_Check(skip)))
        return NULL;

    Call call = {.method = self, .tokenizer = tokenizer};
    PyObject *result = NULL, *dict = dict_of(call.tokenizer);
    const int cleans_up = dict && find_table(&call, dict) ? wants_clean_up(&call, dict, cleaning) : -1;
    if (cleans_up >= 0) {
        call.options = AT_START | (skip == Py_True ? SKIPS_SPECIAL : 0) | (cleans_up ? CLEANS_UP : 0);
        /* Releases differ on whether `decode` applies the tokenizer's own flag to a batch. */
        int in_doubt = self->takes_row && cleans_up && cleaning != Py_True;
        result = decode_any(&call, input, self->takes_batch && !in_doubt);
    }
    Py_XDECREF(call.table);
    Py_XDECREF(call.backend);
    Py_XDECREF(dict);
    return result;
}

static PyObject *method_call(Method *self, PyObject *const *args, size_t flagged_count, PyObject *keywords)
{
    const Py_ssize_t count = PyVectorcall_NARGS(flagged_count);
    PyObject *result = count ? try_fast(self, args[0], args + 1, count - 1, keywords) : NULL;
    return result || PyErr_Occurred() ? result : PyObject_Vectorcall(self->stock, args, flagged_count, keywords);
}

static PyObject *bound_call(PyMethodObject *bound, PyObject *const *args, size_t flagged_count, PyObject *keywords)
{
    Method *self = (Method *)bound->im_func;
    PyObject *result = try_fast(self, bound->im_self, args, PyVectorcall_NARGS(flagged_count), keywords);
    PyObject *stock = result || PyErr_Occurred() ? NULL : PyMethod_New(self->stock, bound->im_self);
    if (stock) {
        result = PyObject_Vectorcall(stock, args, flagged_count, keywords);
        Py_DECREF(stock);
    }
    return result;
}

static int as_methods(PyObject *object, PyObject **methods)
{
    int valid = PyTuple_CheckExact(object) && PyTuple_GET_SIZE(object) % 2 == 0;
    for (Py_ssize_t i = 0; valid && i < PyTuple_GET_SIZE(object); i += 2)
        valid = PyUnicode_CheckExact(PyTuple_GET_ITEM(object, i));
    *methods = object;
    return valid || PyErr_Format(PyExc_TypeError, "expected a tuple that alternates names and functions");
}

static PyObject *method_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    static char *keywords[] = {"stock", "first_name", "takes_row", "takes_batch", "skipped", "skipped_in_backend",
                               "skipped_clean_up", "array_type", "as_array", NULL};
    Method given;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O$UppO&O&O&O!O", keywords, &given.stock, &given.first_name,
                                     &given.takes_row, &given.takes_batch, as_methods, &given.skipped, as_methods,
                                     &given.skipped_in_backend, as_methods, &given.skipped_clean_up, &PyType_Type,
                                     &given.array_type, &given.as_array))
        return NULL;
    Method *self = (Method *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    self->vectorcall = (vectorcallfunc)method_call;
    self->stock = Py_NewRef(given.stock);
    self->first_name = Py_NewRef(given.first_name);
    self->skipped = Py_NewRef(given.skipped);
    self->skipped_clean_up = Py_NewRef(given.skipped_clean_up);
    self->skipped_in_backend = Py_NewRef(given.skipped_in_backend);
    self->array_type = Py_NewRef(given.array_type);
    self->as_array = Py_NewRef(given.as_array);
    self->takes_row = given.takes_row, self->takes_batch = given.takes_batch, self->active = 1;
    return (PyObject *)self;
}

static int method_traverse(Method *self, visitproc visit, void *arg)
{
    PyObject *held[] = {self->dict, self->stock, self->skipped, self->skipped_clean_up, self->as_array};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(held); i++)
        Py_VISIT(held[i]);
    return 0;
}

static void method_dealloc(Method *self)
{
    PyObject_GC_UnTrack(self);
    PyObject_ClearWeakRefs((PyObject *)self);
    PyObject *held[] = {self->dict, self->stock, self->first_name, self->skipped,
                        self->skipped_clean_up, self->skipped_in_backend, self->array_type, self->as_array};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(held); i++)
        Py_XDECREF(held[i]);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *method_bind(PyObject *self, PyObject *instance, PyObject *Py_UNUSED(type))
{
    return instance && instance != Py_None ? bound_new(self, instance, (vectorcallfunc)bound_call) : Py_NewRef(self);
}

/* To `inspect` and `mock` it looks like the function that it stands in for. */
static PyObject *method_getattr(Method *self, PyObject *name)
{
    PyObject *found = PyObject_GenericGetAttr((PyObject *)self, name);
    if (found || !PyErr_ExceptionMatches(PyExc_AttributeError))
        return found;
    PyErr_Clear();
    return PyObject_GetAttr(self->stock, name);
}

static PyObject *method_class(Method *self, void *Py_UNUSED(closure))
{
    return Py_NewRef(Py_TYPE(self->stock));
}

static PyGetSetDef method_getset[] = {
    {"__class__", (getter)method_class, NULL, NULL, NULL},
    {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, NULL, NULL},
    {NULL, NULL, NULL, NULL, NULL},
};

static PyMemberDef method_members[] = {{"active", T_BOOL, offsetof(Method, active), 0, NULL}, {NULL, 0, 0, 0, NULL}};

PyTypeObject MethodType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tokenizer_compat.decoding._decoder.Method",
    .tp_basicsize = sizeof(Method),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR,
    .tp_new = method_new,
    .tp_dealloc = (destructor)method_dealloc,
    .tp_traverse = (traverseproc)method_traverse,
    .tp_vectorcall_offset = offsetof(Method, vectorcall),
    .tp_call = PyVectorcall_Call,
    .tp_descr_get = method_bind,
    .tp_dictoffset = offsetof(Method, dict),
    .tp_weaklistoffset = offsetof(Method, weak_references),
    .tp_getattro = (getattrofunc)method_getattr,
    .tp_getset = method_getset,
    .tp_members = method_members,
};
