/* Stands in for `decode` or `batch_decode`. It handles the common calls and gives every other one to stock,
 * which therefore raises all the errors. A Python wrapper alone would cost more than a short decode. */
#include "decoder.h"
#include <stddef.h>
#include <structmember.h>

typedef struct {
    PyObject_HEAD
    vectorcallfunc vectorcall;
    PyObject *dict, *stock, *first_name, *as_array, *array_type;
    PyObject *skipped;         /* (name, function) for each stock method that the fast path skips */
    PyObject *stock_clean_up;  /* the same for clean_up_tokenization, or None where there is no such method */
    PyObject *backend_decode;  /* and for the backend's decode */
    int takes_row, takes_batch;
    char active;
} Method;

typedef struct {
    Method *method;
    PyObject *tokenizer, *backend;
    Table *table;
    int skip_special, clean_up;
} Call;

static int read_numbers(PyObject *const *items, Py_ssize_t count, Ids *ids)
{
    if (ids_reserve(ids, count) < 0)
        return 0;
    int64_t any = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        int64_t id = small_id(items[i]);
        any |= id;
        ids->at[i] = (uint32_t)id;
    }
    return any >= 0;
}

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

static PyObject *text_of(Call *call, Ids *ids, int readable)
{
    int dirty = 0;
    PyObject *text =
        readable ? table_text(call->table, call->backend, ids, call->skip_special, call->clean_up ? &dirty : NULL) : NULL;
    ids_free(ids);
    if (text && dirty) {
        PyObject *clean_up = call->method->stock_clean_up;
        Py_SETREF(text, clean_up == Py_None ? NULL : PyObject_CallMethodOneArg(call->tokenizer, names.clean_up_method, text));
    }
    return text;
}

static PyObject *decode_list(Call *call, PyObject *const *items, Py_ssize_t count)
{
    Ids ids;
    return text_of(call, &ids, read_numbers(items, count, &ids));
}

static PyObject *decode_axis(Call *call, const Py_buffer *view, Py_ssize_t offset)
{
    Ids ids;
    return text_of(call, &ids, read_axis(view, (const char *)view->buf + offset, &ids));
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

static PyObject *decode_any(Call *call, PyObject *input, int takes_batch)
{
    Method *method = call->method;
    if (PyLong_CheckExact(input))
        return method->takes_row ? decode_list(call, &input, 1) : NULL;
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

/* Whether neither the instance nor its class has replaced a method; None stands for one that does not exist. */
static inline int is_stock(PyObject *object, PyObject *dict, PyObject *name, PyObject *stock)
{
    return _PyType_Lookup(Py_TYPE(object), name) == (stock == Py_None ? NULL : stock) &&
           !PyDict_GetItemWithError(dict, name);
}

static inline int is_name(PyObject *keyword, PyObject *name)
{
    return keyword == name || (PyUnicode_GET_LENGTH(keyword) == PyUnicode_GET_LENGTH(name) && !PyUnicode_Compare(keyword, name));
}

/* 1 or 0 for whether stock would clean up, and -1 where that is for stock to say. */
static int wants_clean_up(Call *call, PyObject *dict, PyObject *asked)
{
    PyObject *flag = asked && asked != Py_None ? asked : PyDict_GetItemWithError(dict, names.clean_up);
    if (flag != Py_True)
        return flag == Py_False || flag == Py_None ? 0 : -1;
    PyObject *for_bpe = call->table->is_bpe ? PyDict_GetItemWithError(dict, names.clean_up_bpe) : NULL;
    if (for_bpe && for_bpe != Py_True)
        return for_bpe == Py_False ? 0 : -1;
    return is_stock(call->tokenizer, dict, names.clean_up_method, call->method->stock_clean_up) ? 1 : -1;
}

static PyObject *try_fast(Method *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords)
{
    if (count < 1 || count > 3)
        return NULL;
    PyObject *input = count > 1 ? args[1] : NULL, *skip = count > 2 ? args[2] : NULL, *clean_up = NULL;
    for (Py_ssize_t i = 0; keywords && i < PyTuple_GET_SIZE(keywords); i++) {
        PyObject *keyword = PyTuple_GET_ITEM(keywords, i);
        if (!skip && is_name(keyword, names.skip))
            skip = args[count + i];
        else if (is_name(keyword, names.clean_up))
            clean_up = args[count + i];
        else if (!input && is_name(keyword, self->first_name))
            input = args[count + i];
        else if (!is_name(keyword, names.spaces)) /* which stock ignores */
            return NULL;
    }
    if (!input || (skip && !PyBool_Check(skip)))
        return NULL;

    Call call = {.method = self, .tokenizer = args[0], .skip_special = skip == Py_True};
    PyObject *result = NULL, *backend_dict = NULL, *dict = PyObject_GenericGetDict(call.tokenizer, NULL);
    if (!dict)
        return PyErr_Clear(), NULL;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(self->skipped); i += 2)
        if (!is_stock(call.tokenizer, dict, PyTuple_GET_ITEM(self->skipped, i), PyTuple_GET_ITEM(self->skipped, i + 1)))
            goto done;
    if (!(call.backend = Py_XNewRef(PyDict_GetItemWithError(dict, names.backend))))
        goto done;
    if (!(backend_dict = PyObject_GenericGetDict(call.backend, NULL))) {
        PyErr_Clear();
        goto done;
    }
    if (is_stock(call.backend, backend_dict, names.decode, self->backend_decode) &&
        (call.table = table_of(call.backend, backend_dict)) &&
        (call.clean_up = wants_clean_up(&call, dict, clean_up)) >= 0) {
        /* Releases differ on whether `decode` applies the tokenizer's own flag to a batch. */
        int in_doubt = self->takes_row && call.clean_up && !clean_up;
        result = decode_any(&call, input, self->takes_batch && !in_doubt);
    }
done:
    Py_XDECREF(call.table);
    Py_XDECREF(backend_dict);
    Py_XDECREF(call.backend);
    Py_DECREF(dict);
    return result;
}

static PyObject *method_call(Method *self, PyObject *const *args, size_t flagged_count, PyObject *keywords)
{
    PyObject *result = self->active ? try_fast(self, args, PyVectorcall_NARGS(flagged_count), keywords) : NULL;
    return result || PyErr_Occurred() ? result : PyObject_Vectorcall(self->stock, args, flagged_count, keywords);
}

static PyObject *method_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    static char *keywords[] = {"stock",          "first_name", "takes_row",  "takes_batch", "skipped", "stock_clean_up",
                               "backend_decode", "array_type", "as_array", NULL};
    Method given;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O$UppO!OOO!O", keywords, &given.stock, &given.first_name,
                                     &given.takes_row, &given.takes_batch, &PyTuple_Type, &given.skipped,
                                     &given.stock_clean_up, &given.backend_decode, &PyType_Type, &given.array_type,
                                     &given.as_array))
        return NULL;
    for (Py_ssize_t i = 0, size = PyTuple_GET_SIZE(given.skipped); i < size; i += 2)
        if (size % 2 || !PyUnicode_CheckExact(PyTuple_GET_ITEM(given.skipped, i)))
            return PyErr_Format(PyExc_TypeError, "skipped must alternate names and functions");
    Method *self = (Method *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    self->vectorcall = (vectorcallfunc)method_call;
    self->stock = Py_NewRef(given.stock);
    self->first_name = Py_NewRef(given.first_name);
    self->skipped = Py_NewRef(given.skipped);
    self->stock_clean_up = Py_NewRef(given.stock_clean_up);
    self->backend_decode = Py_NewRef(given.backend_decode);
    self->array_type = Py_NewRef(given.array_type);
    self->as_array = Py_NewRef(given.as_array);
    self->takes_row = given.takes_row, self->takes_batch = given.takes_batch, self->active = 1;
    return (PyObject *)self;
}

static int method_traverse(Method *self, visitproc visit, void *arg)
{
    PyObject *held[] = {self->dict, self->stock, self->skipped, self->stock_clean_up, self->as_array};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(held); i++)
        Py_VISIT(held[i]);
    return 0;
}

static void method_dealloc(Method *self)
{
    PyObject_GC_UnTrack(self);
    PyObject *held[] = {self->dict,           self->stock,          self->first_name, self->skipped,
                        self->stock_clean_up, self->backend_decode, self->array_type, self->as_array};
    for (size_t i = 0; i < Py_ARRAY_LENGTH(held); i++)
        Py_XDECREF(held[i]);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *method_bind(PyObject *self, PyObject *instance, PyObject *Py_UNUSED(type))
{
    return instance && instance != Py_None ? PyMethod_New(self, instance) : Py_NewRef(self);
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
    .tp_name = "tokenizer_compat.core._decoder.Method",
    .tp_basicsize = sizeof(Method),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR,
    .tp_new = method_new,
    .tp_dealloc = (destructor)method_dealloc,
    .tp_traverse = (traverseproc)method_traverse,
    .tp_vectorcall_offset = offsetof(Method, vectorcall),
    .tp_call = PyVectorcall_Call,
    .tp_descr_get = method_bind,
    .tp_dictoffset = offsetof(Method, dict),
    .tp_getattro = (getattrofunc)method_getattr,
    .tp_getset = method_getset,
    .tp_members = method_members,
};
