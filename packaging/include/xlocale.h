/* conda-forge's PostgreSQL 18 headers include this file, which glibc dropped in 2.26. */
#include <locale.h>
