/* From tokens' bytes to UTF-16, with the backend's rules for what is not UTF-8. */
#include "decoder.h"

enum { REPLACEMENT = 0xFFFD, BLOCK = 16 };

/* ByteLevel gives one U+FFFD for an unfinished character. ByteFallback gives one for each byte of the whole run. */
static inline void give_up(Reader *reader, int is_fallback_byte)
{
    reader->needed = reader->seen = 0;
    if (!is_fallback_byte) {
        *reader->out++ = REPLACEMENT;
        return;
    }
    reader->out = reader->run_start;
    for (size_t i = 0; i < reader->run_bytes; i++)
        *reader->out++ = REPLACEMENT;
    reader->run_is_broken = 1;
}

static inline void read_byte(Reader *reader, uint8_t byte, int is_fallback_byte)
{
    if (reader->needed && (byte < reader->low || byte > reader->high)) {
        give_up(reader, is_fallback_byte);
        if (is_fallback_byte)
            return;
    }
    if (reader->needed) {
        reader->code = reader->code << 6 | (byte & 0x3F);
        reader->low = 0x80, reader->high = 0xBF, reader->seen++;
        if (--reader->needed)
            return;
        if (reader->code > 0xFFFF) {
            *reader->out++ = (Py_UCS2)(0xD7C0 + (reader->code >> 10));
            reader->code = 0xDC00 | (reader->code & 0x3FF);
            reader->has_surrogates = 1;
        }
        *reader->out++ = (Py_UCS2)reader->code;
        reader->seen = 0;
    } else if (byte < 0x80) {
        *reader->out++ = byte;
    } else if (byte >= 0xC2 && byte <= 0xF4) {
        /* The limits on the second byte rule out overlong forms, surrogates, and what lies past U+10FFFF. */
        reader->needed = 1 + (byte >= 0xE0) + (byte >= 0xF0), reader->seen = 1;
        reader->code = byte & (0x3F >> reader->needed);
        reader->low = byte == 0xE0 ? 0xA0 : byte == 0xF0 ? 0x90 : 0x80;
        reader->high = byte == 0xED ? 0x9F : byte == 0xF4 ? 0x8F : 0xBF;
    } else {
        give_up(reader, is_fallback_byte);
    }
}

static inline void read_bytes(Reader *reader, const char *bytes, size_t length, int is_fallback_byte)
{
    for (size_t i = 0; i < length; i++) {
        if (is_fallback_byte && !reader->run_bytes++)
            reader->run_start = reader->out;
        if (is_fallback_byte && reader->run_is_broken)
            *reader->out++ = REPLACEMENT;
        else
            read_byte(reader, (uint8_t)bytes[i], is_fallback_byte);
    }
}

static inline void end_run(Reader *reader)
{
    if (reader->needed)
        give_up(reader, reader->run_bytes != 0);
    reader->run_bytes = reader->run_is_broken = 0;
}

void read_partial(Reader *reader, const char *bytes, size_t length, int is_fallback_byte)
{
    read_bytes(reader, bytes, length, is_fallback_byte);
}

/* `reader->out` has room for a unit for each byte, those of the current run included, and for OVERCOPY more. */
void read_ids(Reader *state, const Table *table, const uint32_t *ids, Py_ssize_t count, int skip_special)
{
    Reader reader = *state; /* a copy, which the compiler can keep in registers */
    const Entry *const entries = table->entries;
    const char *const arena = table->arena;
    const int dropped = skip_special ? SPECIAL : 0, byte_fallback = table->settings.byte_fallback;
    for (Py_ssize_t i = 0; i < count; i++) {
        const Entry *const entry = &entries[ids[i]];
        if (entry->flags & dropped || !entry->length)
            continue;
        if (entry->flags & PARTIAL) {
            if (byte_fallback && !(entry->flags & BYTE))
                end_run(&reader);
            read_bytes(&reader, arena + entry->offset, entry->length, entry->flags & BYTE);
            continue;
        }
        end_run(&reader);
        if (entry->units <= OVERCOPY)
            memcpy(reader.out, arena + entry->offset + entry->length, 2 * OVERCOPY);
        else
            memcpy(reader.out, arena + entry->offset + entry->length, 2 * (size_t)entry->units);
        reader.out += entry->units;
    }
    *state = reader;
}

/* Reads the characters that start in the next BLOCK bytes, if all are valid and lie in the BMP; else returns 0.
 * It has no branch for the CPU to guess at, and compilers vectorize its first loop. */
static inline int read_block(const uint8_t *at, Py_UCS2 **cursor)
{
    Py_UCS2 units[BLOCK];
    uint8_t starts[BLOCK];
    int16_t wrong = ((at[1] & 0xC0) == 0x80) != (at[0] >= 0xC0);
    for (int i = 0; i < BLOCK; i++) {
        const int16_t a = at[i], b = at[i + 1], c = at[i + 2];
        const int16_t is_long = -(a >= 0xE0), is_ascii = -(a < 0x80);
        const uint16_t two = (uint16_t)((a & 0x1F) << 6 | (b & 0x3F)), three = (uint16_t)(two << 6 | (c & 0x3F));
        const int16_t plane = three >> 11;
        units[i] = (Py_UCS2)((a & is_ascii) | (three & is_long) | (two & ~(is_ascii | is_long)));
        starts[i] = (a & 0xC0) != 0x80;
        wrong |= -((c & 0xC0) == 0x80) ^ (-(b >= 0xC0) | is_long);
        wrong |= -(a >= 0xF0) | -((a & 0xFE) == 0xC0) | (is_long & (-(plane == 0) | -(plane == 0x1B)));
    }
    if (wrong)
        return 0;
    Py_UCS2 *out = *cursor;
    for (int i = 0; i < BLOCK; i++)
        *out = units[i], out += starts[i];
    *cursor = out;
    return BLOCK + (at[BLOCK - 1] >= 0xC0) + (at[BLOCK - 1] >= 0xE0) + (at[BLOCK - 2] >= 0xE0);
}

/* For ByteLevel's bytes, or any that are valid. They are padded with SLACK zeros, which are read and taken back. */
void read_joined(Reader *state, char *bytes, size_t length)
{
    Reader reader = *state;
    const uint8_t *at = (const uint8_t *)bytes, *const end = at + length;
    memset(bytes + length, 0, SLACK);
    while (at < end) {
        uint8_t block[BLOCK];
        uint64_t halves[2];
        memcpy(block, at, BLOCK), memcpy(halves, at, BLOCK);
        int taken = BLOCK;
        if (!((halves[0] | halves[1]) & UINT64_C(0x8080808080808080))) {
            for (int i = 0; i < BLOCK; i++)
                reader.out[i] = block[i];
            reader.out += BLOCK;
        } else if ((*at & 0xC0) == 0x80) {
            *reader.out++ = REPLACEMENT, taken = 1;
        } else if (!(taken = read_block(at, &reader.out))) {
            for (const uint8_t *const stop = at + BLOCK; at < end && (at < stop || reader.needed);)
                read_byte(&reader, *at++, 0);
        }
        at += taken;
    }
    reader.out -= at - end;
    *state = reader;
}

void read_end(Reader *reader)
{
    end_run(reader);
}

PyObject *utf16_text(const Reader *reader, const Py_UCS2 *start)
{
    int order = PY_LITTLE_ENDIAN ? -1 : 1;
    return reader->has_surrogates ? PyUnicode_DecodeUTF16((const char *)start, 2 * (reader->out - start), NULL, &order)
                                  : PyUnicode_FromKindAndData(PyUnicode_2BYTE_KIND, start, reader->out - start);
}
