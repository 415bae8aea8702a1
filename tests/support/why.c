#include "support/why.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "assets/cache.h"
#include "assets/holders.h"
#include "assets/state.h"

static char *answer;

static void keep_answer(const char *text, size_t size, void *user) {
    (void)user;
    free(answer);
    answer = malloc(size + 1);
    if (answer == NULL) {
        abort();
    }
    memcpy(answer, text, size + 1);
}

const char *why(htch_assets *assets, htch_asset asset) {
    if (htch_asset_why(assets, asset, keep_answer, NULL) != HTCH_OK) {
        (void)fprintf(stderr, "htch_asset_why failed: %s\n", htch_last_error());
        abort();
    }
    return answer;
}

static bool holds_add_up(asset_entry *entry) {
    hold_list list = htch__holders_list(entry);
    size_t listed = 0;
    for (size_t i = 0; i < htch__holds_count(&list); i++) {
        const listed_hold *hold = &htch__holds_begin(&list)[i];
        listed += hold->held == entry ? hold->count : 0;
    }
    htch__buffer_free(&list.holds);
    return listed == entry->holds + entry->game_holds;
}

/* The count would add up even if a holder forgot to list itself, so the text is checked for that.
 */
static const char *audit(asset_entry *entry, bool is_at_rest) {
    htch_assets *assets = entry->assets;
    const char *text = why(assets, entry->handle);
    const bool may_be_busy =
        !is_at_rest || assets->preloads.is_active || htch__is_loading_anything(assets);
    const bool is_right = holds_add_up(entry) &&
                          (may_be_busy || strstr(text, "work that is under way") == NULL) &&
                          (strncmp(text, "Nothing holds", 13) == 0) == htch__entry_is_unheld(entry);
    return is_right ? NULL : text;
}

const char *audit_holders(htch_assets *assets, bool is_at_rest) {
    const list_node *loaded = &assets->cache.loaded;
    const char *wrong = NULL;
    htch__assets_lock(assets);
    for (list_node *node = loaded->next; node != loaded && wrong == NULL; node = node->next) {
        wrong = audit(CONTAINER_OF(node, asset_entry, loaded_link), is_at_rest);
    }
    htch__assets_unlock(assets);
    return wrong;
}
