#include "Driver.h"

#include "gtest/gtest.h"

TEST(Features, GetASign) { EXPECT_EQ("+avx,-fma", canonicalFeatures("avx,-fma")); }

TEST(Features, SkipEmptyNames) { EXPECT_EQ("+avx,+fma", canonicalFeatures("avx,,fma")); }
