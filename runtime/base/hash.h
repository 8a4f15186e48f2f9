/* Hashes. The hashes of bytes, integers and texts are FNV-1a; files store them, so they must never
 * change. */
#ifndef YOKE_BASE_HASH_H
#define YOKE_BASE_HASH_H

#include <yoke/types.h>

#define YK_HASH_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t yk_hash_byte(uint64_t hash, unsigned char byte)
{
    return (hash ^ byte) * UINT64_C(0x100000001b3);
}

static inline uint64_t yk_hash_bytes(uint64_t hash, const void *bytes, size_t count)
{
    for (size_t index = 0; index < count; index++)
        hash = yk_hash_byte(hash, ((const unsigned char *)bytes)[index]);
    return hash;
}

static inline uint64_t yk_hash_integer(uint64_t hash, int64_t value)
{
    for (int shift = 0; shift < 64; shift += 8)
        hash = yk_hash_byte(hash, (unsigned char)((uint64_t)value >> shift));
    return hash;
}

/* NULL counts as empty. */
static inline uint64_t yk_hash_text(uint64_t hash, const char *text)
{
    for (; text && *text; text++)
        hash = yk_hash_byte(hash, (unsigned char)*text);
    return yk_hash_byte(hash, 0);
}

/* A faster hash, for values that no file stores. */
static inline uint64_t yk_hash_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ (hash >> 29)) * UINT64_C(0xbf58476d1ce4e5b9) + word + 1;
    hash = (hash ^ (hash >> 32)) * UINT64_C(0x94d049bb133111eb);
    return hash ^ (hash >> 31);
}

static inline uint64_t yk_hash_box(uint64_t hash, const yk_box *box)
{
    for (int axis = 0; axis < box->rank; axis++)
        hash = yk_hash_word(yk_hash_word(hash, (uint64_t)box->axis[axis].begin),
                            (uint64_t)box->axis[axis].end);
    return hash;
}

#endif
