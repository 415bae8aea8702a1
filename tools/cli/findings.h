/* What is wrong in a loaded graph, reported as a compiler would: "file:line:column: error: ...". */
#ifndef HTCH_CLI_FINDINGS_H
#define HTCH_CLI_FINDINGS_H

#include "graph.h"

typedef struct finding_counts {
    size_t errors, warnings;
} finding_counts;

/* Reports each once, by file and place, on stderr and as JSON. An error fails the session. */
finding_counts htch__report_findings(const graph *all);

#endif
