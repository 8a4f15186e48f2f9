/* Notices misspelt YOKE_* variables. */
#ifndef YOKE_PLATFORM_SPELLING_H
#define YOKE_PLATFORM_SPELLING_H

/* Warns on stderr, at the first call only. An error would stop a program from running wherever a
 * later release's variables are set. */
void yk_warn_of_unknown_variables(void);

#endif
