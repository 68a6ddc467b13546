/* Is included ahead of the extension's sources by `nox -s sanitize_threads`. The interpreter is not built with ThreadSanitizer,
 * so this shows the sanitizer the locks that the extension takes and the memory that it allocates. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <sanitizer/tsan_interface.h>

#undef Py_BEGIN_CRITICAL_SECTION
#undef Py_END_CRITICAL_SECTION
#define Py_BEGIN_CRITICAL_SECTION(object)           \
    {                                               \
        PyCriticalSection section;                  \
        PyObject *locked = (PyObject *)(object);    \
        PyCriticalSection_Begin(&section, locked);  \
        __tsan_acquire(locked);
#define Py_END_CRITICAL_SECTION()        \
        __tsan_release(locked);          \
        PyCriticalSection_End(&section); \
    }

#define PyMem_Malloc malloc
#define PyMem_Calloc calloc
#define PyMem_Realloc realloc
#define PyMem_Free free
