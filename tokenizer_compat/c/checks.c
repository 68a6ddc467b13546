/* Checks that a tokenizer decodes as stock does, and finds its table. */
#include "method.h"

/* Declines if the object, or its class, has replaced one of `methods`: a tuple of names, each followed by stock's. */
static inline Outcome check_stock(const Method *self, PyObject *object, PyObject *dict, PyObject *methods)
{
    for (Py_ssize_t i = 0; i + 1 < PyTuple_GET_SIZE(methods); i += 2) {
        PyObject *name = PyTuple_GET_ITEM(methods, i), *stock = PyTuple_GET_ITEM(methods, i + 1);
        const int is_own = PyDict_Contains(dict, name);
        if (is_own)
            return is_own < 0 ? FAILED : DECLINED;
        PyObject *found = PyObject_GetAttr((PyObject *)Py_TYPE(object), name);
        if (!found && Py_IsNone(stock) && PyErr_ExceptionMatches(PyExc_AttributeError)) {
            PyErr_Clear(); /* stock has none either */
            continue;
        }
        if (found && found != stock)
            Py_SETREF(found, PyObject_CallOneArg(self->parts[UNWRAP], found));
        if (!found)
            return FAILED;
        const int is_stock = found == stock;
        Py_DECREF(found);
        if (!is_stock)
            return DECLINED;
    }
    return DONE;
}

/* Sets `flag` to what the dict has under that name, if that is True or False. Declines anything else. */
static inline Outcome read_flag(PyObject *dict, PyObject *name, PyObject **flag)
{
    PyObject *found;
    const Outcome outcome = PyDict_GetItemRef(dict, name, &found);
    if (outcome != DONE)
        return outcome == FAILED ? FAILED : DONE;
    const int is_flag = PyBool_Check(found) || Py_IsNone(found);
    *flag = Py_IsTrue(found) ? Py_True : Py_False;
    Py_DECREF(found);
    return is_flag ? DONE : DECLINED;
}

/* Sets the row's clean-up, if stock would clean up. `asked` is the call's own argument, or None. */
Outcome choose_clean_up(Call *call, PyObject *tokenizer, PyObject *dict, PyObject *asked)
{
    const Method *self = call->method;
    PyObject *flag = asked, *for_bpe = Py_True;
    call->row.clean_up = NULL;
    Outcome outcome = Py_IsNone(asked) ? read_flag(dict, self->state->names[CLEAN_UP], &flag) : DONE;
    if (outcome != DONE || Py_IsFalse(flag))
        return outcome;
    if (!Py_IsTrue(flag))
        return DECLINED;
    if (call->row.table->is_bpe && (outcome = read_flag(dict, self->parts[CLEAN_UP_BPE], &for_bpe)) != DONE)
        return outcome;
    if (Py_IsFalse(for_bpe))
        return Py_IsNone(asked) ? DONE : DECLINED; /* stock says that it ignores the argument */
    call->row.clean_up = self->parts[CLEAN_UP_PATTERNS];
    return check_stock(self, tokenizer, dict, self->parts[CLEAN_UP_METHOD]);
}

/* Sets the call's backend, table and clean-up, unless something stands in the way of the fast path. */
static Outcome check_tokenizer(Call *call, PyObject *tokenizer, PyObject *dict)
{
    Method *self = call->method;
    Checked checked = {.of_tokenizer = take_stamp(&self->state->watchers, tokenizer, dict)};
    Outcome outcome = PyDict_GetItemRef(dict, self->state->names[BACKEND], &call->backend);
    if (outcome != DONE || (outcome = check_stock(self, tokenizer, dict, self->parts[SKIPPED])) != DONE)
        return outcome;
    PyObject *backend_dict = dict_of(call->backend);
    if (!backend_dict)
        return DECLINED;
    checked.of_backend = take_stamp(&self->state->watchers, call->backend, backend_dict);
    outcome = find_table(self->state, call->backend, backend_dict, &call->row.table);
    if (outcome == DECLINED) {
        PyObject *table = PyObject_CallOneArg(self->parts[MAKE_TABLE], call->backend);
        outcome = table ? find_table(self->state, call->backend, backend_dict, &call->row.table) : FAILED;
        Py_XDECREF(table);
    }
    if (outcome == DONE)
        outcome = call->row.table->size
                      ? check_stock(self, call->backend, backend_dict, self->parts[SKIPPED_IN_BACKEND])
                      : DECLINED;
    if (outcome == DONE)
        outcome = choose_clean_up(call, tokenizer, dict, Py_None);
    if (outcome == DONE && is_current(&checked.of_tokenizer, tokenizer, dict)) {
        checked.backend = call->backend;
        checked.clean_up = call->row.clean_up;
        checked.table = call->row.table;
        self->last = checked;
    }
    Py_DECREF(backend_dict);
    return outcome;
}

/* As `check_tokenizer`, whose work is skipped if nothing has changed since it last passed. */
Outcome prepare(Call *call, PyObject *tokenizer, PyObject *dict)
{
    const Checked *last = &call->method->last;
    PyObject *backend_dict = is_current(&last->of_tokenizer, tokenizer, dict) ? dict_of(last->backend) : NULL;
    const int is_known = backend_dict && is_current(&last->of_backend, last->backend, backend_dict);
    Py_XDECREF(backend_dict);
    if (!is_known || !last->table->is_open)
        return check_tokenizer(call, tokenizer, dict);
    call->backend = Py_NewRef(last->backend);
    call->row.table = (Table *)Py_NewRef(last->table);
    call->row.clean_up = last->clean_up;
    return DONE;
}
