/* States a condition that the surrounding code guarantees. The static analyser assumes the
 * condition, and the sanitizers' build checks it. This is not `assert`, since a library must not
 * abort its program. */
#ifndef YOKE_BASE_INVARIANT_H
#define YOKE_BASE_INVARIANT_H

#if defined(__clang_analyzer__) || defined(__SANITIZE_ADDRESS__)
#define YK_INVARIANT(condition) ((condition) ? (void)0 : __builtin_unreachable())
#else
#define YK_INVARIANT(condition) ((void)0)
#endif

#endif
