/* StarPU's variables. It reads some two hundred, aborts on a malformed one, and with many
 * well-formed ones would skip or misplace Yoke's work. So it is shown a few, checked, and no
 * others. */
#ifndef YOKE_EXEC_STARPU_SETTINGS_H
#define YOKE_EXEC_STARPU_SETTINGS_H

#include <yoke/types.h>

/* The locale must be "C". */
yk_status yk_settings_check(void);
/* Unsets the others. `saved` is from yk_environment_save. */
void yk_settings_hide_others(char *const *saved);

#endif
