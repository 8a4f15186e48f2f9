/* Preprocessor tools for kernel_macros.h. Not for direct use. */
#ifndef YOKE_DETAIL_PREPROCESSOR_H
#define YOKE_DETAIL_PREPROCESSOR_H

#define YK_UNWRAP_(...) __VA_ARGS__
#define YK_QUOTE_(...) #__VA_ARGS__
#define YK_TEXT_(...) YK_QUOTE_(__VA_ARGS__)
#define YK_PASTE_(a, b) a##b
#define YK_JOIN_(a, b) YK_PASTE_(a, b)

#define YK_PICK_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, \
                 a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, a34,  \
                 a35, a36, a37, a38, a39, a40, a41, a42, a43, a44, a45, a46, a47, a48, a49, a50,  \
                 a51, a52, a53, a54, a55, a56, a57, a58, a59, a60, a61, a62, a63, a64, n, ...)    \
    n
#define YK_COUNT_(...)                                                                            \
    YK_PICK_(__VA_ARGS__, 64, 63, 62, 61, 60, 59, 58, 57, 56, 55, 54, 53, 52, 51, 50, 49, 48, 47, \
             46, 45, 44, 43, 42, 41, 40, 39, 38, 37, 36, 35, 34, 33, 32, 31, 30, 29, 28, 27, 26,  \
             25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, \
             2, 1, 0)

/* 1 if x starts with a parenthesis, and else 0. */
#define YK_IS_LIST_(x) YK_SECOND_OF_(YK_LIST_PROBE_ x, 0, )
#define YK_LIST_PROBE_(...) , 1,
#define YK_SECOND_OF_(...) YK_SECOND_(__VA_ARGS__)
#define YK_SECOND_(a, b, ...) b

/* f(a, b, item) for each of up to 64 items. */
#define YK_FOR_EACH_(f, a, b, ...) YK_JOIN_(YK_EACH_, YK_COUNT_(__VA_ARGS__))(f, a, b, __VA_ARGS__)
#define YK_EACH_1(f, a, b, item) f(a, b, item)
#define YK_EACH_2(f, a, b, item, ...) f(a, b, item) YK_EACH_1(f, a, b, __VA_ARGS__)
#define YK_EACH_3(f, a, b, item, ...) f(a, b, item) YK_EACH_2(f, a, b, __VA_ARGS__)
#define YK_EACH_4(f, a, b, item, ...) f(a, b, item) YK_EACH_3(f, a, b, __VA_ARGS__)
#define YK_EACH_5(f, a, b, item, ...) f(a, b, item) YK_EACH_4(f, a, b, __VA_ARGS__)
#define YK_EACH_6(f, a, b, item, ...) f(a, b, item) YK_EACH_5(f, a, b, __VA_ARGS__)
#define YK_EACH_7(f, a, b, item, ...) f(a, b, item) YK_EACH_6(f, a, b, __VA_ARGS__)
#define YK_EACH_8(f, a, b, item, ...) f(a, b, item) YK_EACH_7(f, a, b, __VA_ARGS__)
#define YK_EACH_9(f, a, b, item, ...) f(a, b, item) YK_EACH_8(f, a, b, __VA_ARGS__)
#define YK_EACH_10(f, a, b, item, ...) f(a, b, item) YK_EACH_9(f, a, b, __VA_ARGS__)
#define YK_EACH_11(f, a, b, item, ...) f(a, b, item) YK_EACH_10(f, a, b, __VA_ARGS__)
#define YK_EACH_12(f, a, b, item, ...) f(a, b, item) YK_EACH_11(f, a, b, __VA_ARGS__)
#define YK_EACH_13(f, a, b, item, ...) f(a, b, item) YK_EACH_12(f, a, b, __VA_ARGS__)
#define YK_EACH_14(f, a, b, item, ...) f(a, b, item) YK_EACH_13(f, a, b, __VA_ARGS__)
#define YK_EACH_15(f, a, b, item, ...) f(a, b, item) YK_EACH_14(f, a, b, __VA_ARGS__)
#define YK_EACH_16(f, a, b, item, ...) f(a, b, item) YK_EACH_15(f, a, b, __VA_ARGS__)
#define YK_EACH_17(f, a, b, item, ...) f(a, b, item) YK_EACH_16(f, a, b, __VA_ARGS__)
#define YK_EACH_18(f, a, b, item, ...) f(a, b, item) YK_EACH_17(f, a, b, __VA_ARGS__)
#define YK_EACH_19(f, a, b, item, ...) f(a, b, item) YK_EACH_18(f, a, b, __VA_ARGS__)
#define YK_EACH_20(f, a, b, item, ...) f(a, b, item) YK_EACH_19(f, a, b, __VA_ARGS__)
#define YK_EACH_21(f, a, b, item, ...) f(a, b, item) YK_EACH_20(f, a, b, __VA_ARGS__)
#define YK_EACH_22(f, a, b, item, ...) f(a, b, item) YK_EACH_21(f, a, b, __VA_ARGS__)
#define YK_EACH_23(f, a, b, item, ...) f(a, b, item) YK_EACH_22(f, a, b, __VA_ARGS__)
#define YK_EACH_24(f, a, b, item, ...) f(a, b, item) YK_EACH_23(f, a, b, __VA_ARGS__)
#define YK_EACH_25(f, a, b, item, ...) f(a, b, item) YK_EACH_24(f, a, b, __VA_ARGS__)
#define YK_EACH_26(f, a, b, item, ...) f(a, b, item) YK_EACH_25(f, a, b, __VA_ARGS__)
#define YK_EACH_27(f, a, b, item, ...) f(a, b, item) YK_EACH_26(f, a, b, __VA_ARGS__)
#define YK_EACH_28(f, a, b, item, ...) f(a, b, item) YK_EACH_27(f, a, b, __VA_ARGS__)
#define YK_EACH_29(f, a, b, item, ...) f(a, b, item) YK_EACH_28(f, a, b, __VA_ARGS__)
#define YK_EACH_30(f, a, b, item, ...) f(a, b, item) YK_EACH_29(f, a, b, __VA_ARGS__)
#define YK_EACH_31(f, a, b, item, ...) f(a, b, item) YK_EACH_30(f, a, b, __VA_ARGS__)
#define YK_EACH_32(f, a, b, item, ...) f(a, b, item) YK_EACH_31(f, a, b, __VA_ARGS__)
#define YK_EACH_33(f, a, b, item, ...) f(a, b, item) YK_EACH_32(f, a, b, __VA_ARGS__)
#define YK_EACH_34(f, a, b, item, ...) f(a, b, item) YK_EACH_33(f, a, b, __VA_ARGS__)
#define YK_EACH_35(f, a, b, item, ...) f(a, b, item) YK_EACH_34(f, a, b, __VA_ARGS__)
#define YK_EACH_36(f, a, b, item, ...) f(a, b, item) YK_EACH_35(f, a, b, __VA_ARGS__)
#define YK_EACH_37(f, a, b, item, ...) f(a, b, item) YK_EACH_36(f, a, b, __VA_ARGS__)
#define YK_EACH_38(f, a, b, item, ...) f(a, b, item) YK_EACH_37(f, a, b, __VA_ARGS__)
#define YK_EACH_39(f, a, b, item, ...) f(a, b, item) YK_EACH_38(f, a, b, __VA_ARGS__)
#define YK_EACH_40(f, a, b, item, ...) f(a, b, item) YK_EACH_39(f, a, b, __VA_ARGS__)
#define YK_EACH_41(f, a, b, item, ...) f(a, b, item) YK_EACH_40(f, a, b, __VA_ARGS__)
#define YK_EACH_42(f, a, b, item, ...) f(a, b, item) YK_EACH_41(f, a, b, __VA_ARGS__)
#define YK_EACH_43(f, a, b, item, ...) f(a, b, item) YK_EACH_42(f, a, b, __VA_ARGS__)
#define YK_EACH_44(f, a, b, item, ...) f(a, b, item) YK_EACH_43(f, a, b, __VA_ARGS__)
#define YK_EACH_45(f, a, b, item, ...) f(a, b, item) YK_EACH_44(f, a, b, __VA_ARGS__)
#define YK_EACH_46(f, a, b, item, ...) f(a, b, item) YK_EACH_45(f, a, b, __VA_ARGS__)
#define YK_EACH_47(f, a, b, item, ...) f(a, b, item) YK_EACH_46(f, a, b, __VA_ARGS__)
#define YK_EACH_48(f, a, b, item, ...) f(a, b, item) YK_EACH_47(f, a, b, __VA_ARGS__)
#define YK_EACH_49(f, a, b, item, ...) f(a, b, item) YK_EACH_48(f, a, b, __VA_ARGS__)
#define YK_EACH_50(f, a, b, item, ...) f(a, b, item) YK_EACH_49(f, a, b, __VA_ARGS__)
#define YK_EACH_51(f, a, b, item, ...) f(a, b, item) YK_EACH_50(f, a, b, __VA_ARGS__)
#define YK_EACH_52(f, a, b, item, ...) f(a, b, item) YK_EACH_51(f, a, b, __VA_ARGS__)
#define YK_EACH_53(f, a, b, item, ...) f(a, b, item) YK_EACH_52(f, a, b, __VA_ARGS__)
#define YK_EACH_54(f, a, b, item, ...) f(a, b, item) YK_EACH_53(f, a, b, __VA_ARGS__)
#define YK_EACH_55(f, a, b, item, ...) f(a, b, item) YK_EACH_54(f, a, b, __VA_ARGS__)
#define YK_EACH_56(f, a, b, item, ...) f(a, b, item) YK_EACH_55(f, a, b, __VA_ARGS__)
#define YK_EACH_57(f, a, b, item, ...) f(a, b, item) YK_EACH_56(f, a, b, __VA_ARGS__)
#define YK_EACH_58(f, a, b, item, ...) f(a, b, item) YK_EACH_57(f, a, b, __VA_ARGS__)
#define YK_EACH_59(f, a, b, item, ...) f(a, b, item) YK_EACH_58(f, a, b, __VA_ARGS__)
#define YK_EACH_60(f, a, b, item, ...) f(a, b, item) YK_EACH_59(f, a, b, __VA_ARGS__)
#define YK_EACH_61(f, a, b, item, ...) f(a, b, item) YK_EACH_60(f, a, b, __VA_ARGS__)
#define YK_EACH_62(f, a, b, item, ...) f(a, b, item) YK_EACH_61(f, a, b, __VA_ARGS__)
#define YK_EACH_63(f, a, b, item, ...) f(a, b, item) YK_EACH_62(f, a, b, __VA_ARGS__)
#define YK_EACH_64(f, a, b, item, ...) f(a, b, item) YK_EACH_63(f, a, b, __VA_ARGS__)

#endif
