"""vxs_random and vxs_normal in NumPy, by the recipe of cl/random.cl."""

import numpy as np

LOW = np.uint64(0xFFFFFFFF)
HALF = np.uint64(32)


def philox(counter, key):
    """Philox4x32-10 of four words under two. Each word is a number or an array."""
    a, b, c, d, *key = (np.array(word, "u8", ndmin=1) for word in (*counter, *key))
    for _ in range(10):
        first, second = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        a, c = second >> HALF ^ b ^ key[0], first >> HALF ^ d ^ key[1]
        b, d = second & LOW, first & LOW
        key = key[0] + np.uint64(0x9E3779B9) & LOW, key[1] + np.uint64(0xBB67AE85) & LOW
    return [word.astype("u4") for word in (a, b, c, d)]


def words(seed, name, run, k, position, step):
    name_hash = 2166136261
    for byte in name.encode():
        name_hash = (name_hash ^ byte) * 16777619 % 2**32
    key = philox((run, name_hash, k, 0), (seed % 2**32, seed >> 32))
    return philox((*position, step), key[:2])


def polynomial(x, *coefficients):
    """By Horner's rule in float32, from the constant term up."""
    total = np.float32(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        total = np.float32(coefficient) + x * total
    return total


def uniform(drawn):
    return (drawn[0] >> 8).astype("f4") * 2.0**-24


def normal(drawn):
    bits = (((drawn[1] >> 1).astype("f4") + 0.5) * 2.0**-31).view("i4")
    exponent = bits - np.float32(0.70710677).view("i4") >> 23
    f = (bits - (exponent << 23)).view("f4") - 1
    logarithm = -2, 0.9999999, -0.66668, 0.5000271, -0.39925984, 0.33166438, -0.29817563
    square = f * polynomial(f, *logarithm, 0.2839261, -0.17265138)
    square += exponent.astype("f4") * np.float32(-1.3862944)

    inverse_root = (np.uint32(0x5F380000) - (abs(square).view("u4") >> 1)).view("f4")
    for _ in range(3):
        inverse_root = inverse_root * (1.5 - 0.5 * square * inverse_root * inverse_root)

    v = (drawn[2].view("i4") >> 7 | 1).astype("f4") * 2.0**-25
    sine = 3.1415927, -5.1677127, 2.550164, -0.5992645, 0.082145885, -0.007370431
    return square * inverse_root * (v * polynomial(v * v, *sine))
