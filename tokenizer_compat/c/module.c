/* The module, its state and its types. */
#include "decoder.h"

static const char *const texts[NAMES] = {
    [TABLE] = "_decode_table",
    [BACKEND] = "_tokenizer",
    [FILL] = "fill",
    [SLOW_STEP] = "_step",
    [SKIP_SPECIAL] = "skip_special_tokens",
    [CLEAN_UP] = "clean_up_tokenization_spaces",
    [SPACES_BETWEEN] = "spaces_between_special_tokens",
    [CACHE] = "_derived",
    [SHORTCUTS] = "shortcuts",
    [IS_CURRENT] = "is_current",
    [ENCODE] = "encode",
    [IDS] = "ids",
    [SOURCE] = "source",
    [DATA] = "data",
    [ENCODINGS] = "_encodings",
    [N_SEQUENCES] = "_n_sequences",
};

#ifdef HAS_WATCHERS
uint64_t changes_seen;

static int on_dict_change(PyDict_WatchEvent Py_UNUSED(event), PyObject *Py_UNUSED(dict), PyObject *Py_UNUSED(key),
                          PyObject *Py_UNUSED(value))
{
    changes_seen++;
    return 0;
}

static int on_type_change(PyTypeObject *Py_UNUSED(type))
{
    changes_seen++;
    return 0;
}
#endif

static int module_exec(PyObject *module)
{
    State *state = PyModule_GetState(module);
#ifdef HAS_WATCHERS
    state->watchers.of_dicts = PyDict_AddWatcher(on_dict_change);
    PyErr_Clear(); /* without watchers, every call checks everything */
    state->watchers.of_types = PyType_AddWatcher(on_type_change);
    PyErr_Clear();
#endif
    for (int i = 0; i < NAMES; i++) {
        state->names[i] = PyUnicode_InternFromString(texts[i]);
        if (!state->names[i])
            return -1;
    }
    PyType_Spec *specs[] = {&table_spec, &method_spec, &stream_spec, &shortcut_spec};
    for (size_t i = 0; i < sizeof specs / sizeof *specs; i++) {
        PyObject *type = PyType_FromModuleAndSpec(module, specs[i], NULL);
        if (specs[i] == &table_spec)
            state->table_type = (PyTypeObject *)Py_XNewRef(type);
        if (specs[i] == &shortcut_spec)
            state->shortcut_type = (PyTypeObject *)Py_XNewRef(type);
        const int status = type ? PyModule_AddType(module, (PyTypeObject *)type) : -1;
        Py_XDECREF(type);
        if (status < 0)
            return -1;
    }
    state->no_arguments = PyTuple_New(0);
    if (!state->no_arguments || PyModule_AddObjectRef(module, "SHORTCUTS", state->names[SHORTCUTS]) < 0 ||
        PyModule_AddObjectRef(module, "TABLE", state->names[TABLE]) < 0 || PyModule_AddIntMacro(module, SPECIAL) < 0 ||
        PyModule_AddIntMacro(module, BYTE) < 0 || PyModule_AddIntMacro(module, ODD_FIRST) < 0)
        return -1;
    return PyModule_AddIntMacro(module, FOR_STOCK);
}

static int module_traverse(PyObject *module, visitproc visit, void *arg)
{
    State *state = PyModule_GetState(module);
    Py_VISIT(state->table_type);
    Py_VISIT(state->shortcut_type);
    return 0;
}

static void module_free(void *module)
{
    State *state = PyModule_GetState(module);
    Py_CLEAR(state->table_type);
    Py_CLEAR(state->shortcut_type);
    Py_CLEAR(state->no_arguments);
    for (int i = 0; i < NAMES; i++)
        Py_CLEAR(state->names[i]);
}

static PyMethodDef functions[] = {
    {"place_in_rows", place_in_rows, METH_VARARGS, NULL},
    {"split_rows", split_rows, METH_VARARGS, NULL},
    {"take_shortcut", (PyCFunction)(void (*)(void))take_shortcut, METH_FASTCALL, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef_Slot slots[] = {
    {Py_mod_exec, module_exec},
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0, NULL},
};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "_native",
    .m_size = sizeof(State),
    .m_methods = functions,
    .m_slots = slots,
    .m_traverse = module_traverse,
    .m_free = module_free,
};

PyMODINIT_FUNC PyInit__native(void)
{
    return PyModuleDef_Init(&definition);
}
