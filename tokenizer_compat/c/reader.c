/* From tokens' bytes to UTF-16, with the backend's rules for what is not UTF-8. */
#include "decoder.h"

enum { REPLACEMENT = 0xFFFD };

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
        const Entry entry = entries[ids[i]];
        if (entry.flags & dropped || !entry.length)
            continue;
        if (entry.flags & PARTIAL) {
            if (byte_fallback && !(entry.flags & BYTE))
                end_run(&reader);
            read_bytes(&reader, arena + entry.offset, entry.length, entry.flags & BYTE);
            continue;
        }
        end_run(&reader);
        if (entry.units <= OVERCOPY)
            memcpy(reader.out, arena + entry.offset + entry.length, 2 * OVERCOPY);
        else
            memcpy(reader.out, arena + entry.offset + entry.length, 2 * (size_t)entry.units);
        reader.out += entry.units;
    }
    *state = reader;
}

/* For ByteLevel's bytes, or any that are valid. Looks up to OVERCOPY past their end. */
void read_joined(Reader *state, const char *bytes, size_t length)
{
    Reader reader = *state;
    for (const uint8_t *at = (const uint8_t *)bytes, *const end = at + length; at < end;) {
        uint32_t code;
        if (at[0] < 0x80) {
            uint8_t block[OVERCOPY];
            uint64_t halves[2];
            memcpy(block, at, OVERCOPY), memcpy(halves, at, OVERCOPY);
            if ((halves[0] | halves[1]) & UINT64_C(0x8080808080808080) || end - at < OVERCOPY) {
                do
                    *reader.out++ = *at++;
                while (at < end && *at < 0x80);
                continue;
            }
            for (int i = 0; i < OVERCOPY; i++)
                reader.out[i] = block[i];
            reader.out += OVERCOPY, at += OVERCOPY;
        } else if (end - at >= 3 && ((at[0] & 0xF0) << 16 | (at[1] & 0xC0) << 8 | (at[2] & 0xC0)) == 0xE08080 &&
                   (code = (at[0] & 0x0F) << 12 | (at[1] & 0x3F) << 6 | (at[2] & 0x3F)) >= 0x800 && code >> 11 != 0x1B) {
            *reader.out++ = (Py_UCS2)code, at += 3;
        } else if (end - at >= 2 && at[0] >= 0xC2 && at[0] < 0xE0 && (at[1] & 0xC0) == 0x80) {
            *reader.out++ = (Py_UCS2)((at[0] & 0x1F) << 6 | (at[1] & 0x3F)), at += 2;
        } else {
            do
                read_byte(&reader, *at++, 0);
            while (reader.needed && at < end);
        }
    }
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
