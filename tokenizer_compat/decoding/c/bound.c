/* `tokenizer.decode` as a bound method that is recycled. Because tokenizers have a __getattr__, Python asks for one
 * at each call, and to make and free it would take as long as decoding an id. */
#include "decoder.h"

/* One that was let go of and has been kept alive, bound to None. Only the gc module could hand it to anyone else. */
static PyMethodObject *spare;

PyObject *bound_new(PyObject *function, PyObject *instance, vectorcallfunc call)
{
    PyMethodObject *self = spare;
    if (self && Py_REFCNT(self) == 1 && !self->im_weakreflist) {
        spare = NULL;
        Py_SETREF(self->im_self, Py_NewRef(instance));
        Py_SETREF(self->im_func, Py_NewRef(function));
    } else if ((self = PyObject_GC_New(PyMethodObject, &BoundType))) {
        self->im_func = Py_NewRef(function), self->im_self = Py_NewRef(instance);
        self->im_weakreflist = NULL, self->vectorcall = call;
        PyObject_GC_Track(self);
    }
    return (PyObject *)self;
}

static void bound_dealloc(PyMethodObject *self)
{
    if (spare || self->im_weakreflist) {
        PyMethod_Type.tp_dealloc((PyObject *)self);
        return;
    }
    Py_SET_REFCNT(spare = self, 1);
    Py_SETREF(self->im_self, Py_NewRef(Py_None));
}

/* Python's own comparison takes no subtype. */
static PyObject *bound_compare(PyMethodObject *self, PyMethodObject *other, int op)
{
    if ((op != Py_EQ && op != Py_NE) || !PyObject_TypeCheck(other, &PyMethod_Type))
        Py_RETURN_NOTIMPLEMENTED;
    return PyBool_FromLong((self->im_func == other->im_func && self->im_self == other->im_self) == (op == Py_EQ));
}

static Py_hash_t bound_hash(PyObject *self)
{
    return PyMethod_Type.tp_hash(self);
}

PyTypeObject BoundType = { /* module.c makes it a subtype of Python's bound method */
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "method",
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = (destructor)bound_dealloc,
    .tp_richcompare = (richcmpfunc)bound_compare,
    .tp_hash = bound_hash,
};
