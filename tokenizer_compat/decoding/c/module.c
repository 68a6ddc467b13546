#include "decoder.h"

Names names;

static PyObject *set_table_maker(PyObject *Py_UNUSED(module), PyObject *maker)
{
    epoch++;
    Py_XSETREF(make_table, maker == Py_None ? NULL : Py_NewRef(maker));
    Py_RETURN_NONE;
}

static PyObject *set_stream_fallback(PyObject *Py_UNUSED(module), PyObject *maker)
{
    Py_XSETREF(stream_fallback, Py_NewRef(maker));
    Py_RETURN_NONE;
}

static PyObject *forget_tables(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(ignored))
{
    epoch++;
    Py_RETURN_NONE;
}

static int module_exec(PyObject *module)
{
    const struct {
        PyObject **slot;
        const char *text;
    } strings[] = {
        {&names.table, "_decode_table"},
        {&names.backend, "_tokenizer"},
        {&names.decode, "decode"},
        {&names.clean_up, "clean_up_tokenization_spaces"},
        {&names.clean_up_bpe, "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output"},
        {&names.skip, "skip_special_tokens"},
        {&names.spaces, "spaces_between_special_tokens"},
        {&names.step, "step"},
    };
    for (size_t i = 0; i < Py_ARRAY_LENGTH(strings); i++)
        if (!*strings[i].slot && !(*strings[i].slot = PyUnicode_InternFromString(strings[i].text)))
            return -1;
    BoundType.tp_base = &PyMethod_Type;
    BoundType.tp_getset = PyMethod_Type.tp_getset; /* or the type's __doc__ would hide the function's */
    return -(PyType_Ready(&BoundType) || PyModule_AddType(module, &TableType) || PyModule_AddType(module, &MethodType) ||
             PyModule_AddType(module, &StreamType) || PyModule_AddObjectRef(module, "TABLE", names.table) ||
             PyModule_AddIntMacro(module, SPECIAL) || PyModule_AddIntMacro(module, BYTE) ||
             PyModule_AddIntMacro(module, ODD_FIRST) || PyModule_AddIntMacro(module, FOR_STOCK));
}

static PyMethodDef functions[] = {
    {"set_table_maker", set_table_maker, METH_O, NULL},
    {"set_stream_fallback", set_stream_fallback, METH_O, NULL},
    {"forget_tables", forget_tables, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef_Slot slots[] = {
    {Py_mod_exec, (void *)module_exec},
#if PY_VERSION_HEX >= 0x030C0000
    {Py_mod_multiple_interpreters, Py_MOD_MULTIPLE_INTERPRETERS_NOT_SUPPORTED},
#endif
    {0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_decoder", .m_methods = functions, .m_slots = slots};

PyMODINIT_FUNC PyInit__decoder(void)
{
    return PyModuleDef_Init(&definition);
}
