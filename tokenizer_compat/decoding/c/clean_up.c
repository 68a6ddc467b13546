/* transformers' clean_up_tokenization, whose ten calls of str.replace would take several times as long as decoding. */
#include "decoder.h"

enum { BLOCK = 4 }; /* units in a 64-bit word */
#define EACH(unit) ((unit) * UINT64_C(0x0001000100010001))

/* The ten replacements, in their order. Those within a group cannot affect each other, so they share a pass.
 * Each pattern follows a space, and loses that space and any of its own. */
static const char *const groups[][6] = {{".", "?", "!", ","}, {"' "}, {"n't", "'m", "'s", "'ve", "'re"}};

static inline uint64_t word_at(const Py_UCS2 *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline uint64_t has_zero_unit(uint64_t word)
{
    return (word - EACH(1)) & ~word & EACH(0x8000);
}

/* Whether a pattern may start in this block: one of the first group, or one with an apostrophe. */
static inline uint64_t may_have_punctuation(const Py_UCS2 *at)
{
    const uint64_t no_space = word_at(at) ^ EACH(' '), next = word_at(at + 1);
    return has_zero_unit(no_space | ((next | EACH('.' ^ ',')) ^ EACH('.'))) |
           has_zero_unit(no_space | (next ^ EACH('?'))) | has_zero_unit(no_space | (next ^ EACH('!')));
}

static inline uint64_t may_have_apostrophe(const Py_UCS2 *at)
{
    const uint64_t no_space = word_at(at) ^ EACH(' ');
    return has_zero_unit(no_space | (word_at(at + 1) ^ EACH('\''))) |
           has_zero_unit(no_space | (word_at(at + 2) ^ EACH('\'')));
}

static inline size_t match(const Py_UCS2 *at, const char *const *patterns)
{
    for (; *patterns; patterns++) {
        size_t same = 0;
        while ((*patterns)[same] && at[same] == (Py_UCS2)(*patterns)[same])
            same++;
        if (!(*patterns)[same])
            return same;
    }
    return 0;
}

static inline Py_UCS2 *apply(size_t group, Py_UCS2 *in, Py_UCS2 *end)
{
    Py_UCS2 *out = in;
    memset(end, 0, SLACK * sizeof *end);
    while (in < end) {
        while (end - in >= BLOCK && !(group ? may_have_apostrophe(in) : may_have_punctuation(in))) {
            const uint64_t word = word_at(in);
            memcpy(out, &word, sizeof word);
            in += BLOCK, out += BLOCK;
        }
        for (const Py_UCS2 *const stop = Py_MIN(in + BLOCK, end); in < stop;) {
            const size_t length = *in == ' ' ? match(in + 1, groups[group]) : 0;
            if (!length)
                *out++ = *in++;
            else if (in[length] == ' ')
                *out++ = in[1], in += 3;
            else
                in++;
        }
    }
    return out;
}

/* Returns the new end. There must be room for SLACK units past `end`. */
Py_UCS2 *clean_up(Py_UCS2 *text, Py_UCS2 *end)
{
    end = apply(0, text, end);
    memset(end, 0, SLACK * sizeof *end);
    Py_UCS2 *first = text;
    while (first < end && !may_have_apostrophe(first))
        first += BLOCK;
    if (first >= end)
        return end;
    first -= first > text ? BLOCK : 0; /* " n ' t" becomes " n't", which starts earlier */
    return apply(2, first, apply(1, first, end));
}
