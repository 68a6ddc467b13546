/* transformers' clean_up_tokenization, whose ten calls of str.replace would take many times as long as decoding. */
#include "decoder.h"

/* Takes the spaces out of each occurrence of a pattern, in place, and returns the new length. */
static size_t close_up(const char *pattern, size_t size, char *bytes, size_t length)
{
    size_t rare = 0; /* where the pattern has the punctuation that memchr looks for */
    while (rare + 1 < size && (pattern[rare] == ' ' || pattern[rare] == 'n'))
        rare++;
    char *const end = bytes + length;
    char *out = bytes;
    const char *unread = bytes;
    for (const char *from = bytes; (size_t)(end - from) >= size;) {
        const char *const found = memchr(from + rare, pattern[rare], end - from - size + 1);
        if (!found)
            break;
        from = found - rare;
        if (*from != *pattern || memcmp(from, pattern, size)) {
            from++;
            continue;
        }
        memmove(out, unread, from - unread);
        out += from - unread;
        for (size_t i = 0; i < size; i++)
            if (pattern[i] != ' ')
                *out++ = pattern[i];
        unread = from += size;
    }
    if (out != unread)
        memmove(out, unread, end - unread);
    return out - bytes + (end - unread);
}

/* Applies the patterns, a tuple of bytes objects, one after the other. Returns the new length. */
size_t clean_up(PyObject *patterns, char *bytes, size_t length)
{
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(patterns); i++) {
        PyObject *pattern = PyTuple_GET_ITEM(patterns, i);
        length = close_up(PyBytes_AS_STRING(pattern), PyBytes_GET_SIZE(pattern), bytes, length);
    }
    return length;
}
