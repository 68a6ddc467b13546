/* transformers' clean_up_tokenization, whose ten calls of str.replace would take several times as long as decoding. */
#include "decoder.h"

enum { BLOCK = 16 };

/* The ten replacements, in their order. Those within a group cannot affect each other, so they share a pass.
 * Each pattern follows a space, and loses that space and any of its own. */
static const char *const groups[][6] = {{".", "?", "!", ","}, {"' "}, {"n't", "'m", "'s", "'ve", "'re"}};

/* 1 if the block may hold a pattern of the first group, plus 2 for the others. Written so that it vectorises. */
static inline int suspects(const Py_UCS2 *at)
{
    uint16_t punctuation = 0, apostrophe = 0;
    for (int i = 0; i < BLOCK; i++) {
        const uint16_t space = at[i] == ' ', next = at[i + 1];
        punctuation |= space & ((next == '.') | (next == '?') | (next == '!') | (next == ','));
        apostrophe |= space & ((next == '\'') | (at[i + 2] == '\''));
    }
    return punctuation | apostrophe << 1;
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

/* Returns the new end. There must be room for SLACK units past `end`. */
Py_UCS2 *clean_up(Py_UCS2 *text, Py_UCS2 *end)
{
    int seen = 0;
    for (size_t group = 0; group < Py_ARRAY_LENGTH(groups) && (!group || seen & 2); group++) {
        memset(end, 0, SLACK * sizeof *end);
        Py_UCS2 *in = text, *out = text;
        while (in < end) {
            const Py_UCS2 *const stop = Py_MIN(in + BLOCK, end);
            const int found = suspects(in);
            seen |= found;
            if (!(found & (group ? 2 : 1)) && stop == in + BLOCK) {
                memmove(out, in, BLOCK * sizeof *in);
                in += BLOCK, out += BLOCK;
            }
            while (in < stop) {
                const size_t length = *in == ' ' ? match(in + 1, groups[group]) : 0;
                if (!length)
                    *out++ = *in++;
                else if (in[length] == ' ')
                    *out++ = in[1], in += 3;
                else
                    in++;
            }
        }
        end = out;
    }
    return end;
}
