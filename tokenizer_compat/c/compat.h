/* What differs between Pythons. This is the only file that uses anything beyond the documented API: in 3.10 and 3.11,
 * whose layouts no longer change, the digits of an int and the version tags of a dict and of a type. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stddef.h>
#include <stdint.h>

/* For a field that one thread may write while another reads it. */
#ifdef Py_GIL_DISABLED
#define SHARED _Atomic
#else
#define SHARED
#endif

#if PY_VERSION_HEX < 0x030D0000
#define Py_BEGIN_CRITICAL_SECTION(object) {
#define Py_END_CRITICAL_SECTION() }

static inline int PyDict_GetItemRef(PyObject *dict, PyObject *key, PyObject **value)
{
    *value = Py_XNewRef(PyDict_GetItemWithError(dict, key));
    if (*value)
        return 1;
    return PyErr_Occurred() ? -1 : 0;
}
#endif

#if PY_VERSION_HEX < 0x030C0000
#include <structmember.h>
#define Py_T_BOOL T_BOOL
#define Py_T_OBJECT_EX T_OBJECT_EX
#define Py_T_PYSSIZET T_PYSSIZET
#define Py_READONLY READONLY

static inline int PyUnstable_Long_IsCompact(const PyLongObject *number)
{
    return (size_t)Py_SIZE(number) <= 1;
}

static inline Py_ssize_t PyUnstable_Long_CompactValue(const PyLongObject *number)
{
    return Py_SIZE(number) * (Py_ssize_t)number->ob_digit[0];
}
#endif

/* A Stamp tells cheaply that an object's __dict__ and class are as they were when it was taken. From 3.12, watchers
 * count the changes. Without the GIL no stamp is ever current, since threads would fight over what it guards. */
typedef struct {
    const void *dict, *type;
    uint64_t dict_version, type_version;
} Stamp;

#if PY_VERSION_HEX >= 0x030C0000 && !defined(Py_GIL_DISABLED)
#define HAS_WATCHERS
extern uint64_t changes_seen; /* not in the module's state, which a watcher cannot reach */
#endif

typedef struct {
    int of_dicts, of_types; /* negative if Python had none to spare */
} Watchers;

static inline Stamp stamp_of(PyObject *object, PyObject *dict)
{
    Stamp stamp = {dict, Py_TYPE(object), 0, 0};
#if PY_VERSION_HEX < 0x030C0000
    stamp.dict_version = ((PyDictObject *)dict)->ma_version_tag;
    stamp.type_version = Py_TYPE(object)->tp_version_tag;
#elif defined(HAS_WATCHERS)
    stamp.dict_version = changes_seen;
    stamp.type_version = 1;
#endif
    return stamp;
}

static inline int is_current(const Stamp *taken, PyObject *object, PyObject *dict)
{
    const Stamp now = stamp_of(object, dict);
    return now.type_version && now.type_version == taken->type_version && now.dict_version == taken->dict_version &&
           now.dict == taken->dict && now.type == taken->type;
}

static inline Stamp take_stamp(const Watchers *watchers, PyObject *object, PyObject *dict)
{
#ifdef HAS_WATCHERS
    if (PyDict_Watch(watchers->of_dicts, dict) < 0 ||
        PyType_Watch(watchers->of_types, (PyObject *)Py_TYPE(object)) < 0 ||
        !PyUnstable_Type_AssignVersionTag(Py_TYPE(object))) {
        PyErr_Clear();
        return (Stamp){0};
    }
#endif
    (void)watchers;
    return stamp_of(object, dict);
}
