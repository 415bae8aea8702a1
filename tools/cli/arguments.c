#include "arguments.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "heap.h"
#include "terminal.h"

#define MOST_INSTANCES 16777216 /* what one pool can hold */
#define COMMON_OPTIONS                                                                             \
    (OPTION_BIT(OPTION_MOUNT) | OPTION_BIT(OPTION_JSON) | OPTION_BIT(OPTION_HELP) |                \
     OPTION_BIT(OPTION_VERSION))

typedef struct option_form {
    const char *name;
    char letter;
    const char *value; /* NULL for a switch */
    const char *help;
} option_form;

static const option_form forms[OPTION_END] = {
    [OPTION_MOUNT] = {"mount", 'm', "MOUNT", "a folder or archive; later ones override earlier"},
    [OPTION_JSON] = {"json", 0, NULL, "print one JSON object a line"},
    [OPTION_HELP] = {"help", 'h', NULL, "print this help"},
    [OPTION_VERSION] = {"version", 0, NULL, "print the version"},
    [OPTION_CHECKSUM] = {"checksum", 0, NULL, "add the CRC-32 of the pixels, or else of the file"},
    [OPTION_COUNT] = {"count", 0, "N", "how many to spawn (default 1)"},
    [OPTION_TTL] = {"ttl", 0, "S", "seconds that the unused pool stays loaded, or never"},
    [OPTION_AUTO_DESPAWN] = {"auto-despawn", 0, "S", "seconds that an instance lives, or never"},
    [OPTION_REVERSE] = {"reverse", 0, NULL, "show what uses the key"},
    [OPTION_DOT] = {"dot", 0, NULL, "print a graph for Graphviz"},
    [OPTION_OUTPUT] = {"output", 'o', "FILE", "the file to write"},
    [OPTION_COOK] = {"cook", 0, NULL, "store textures already decoded, to load faster"},
    [OPTION_NO_FOLLOW] = {"no-follow", 0, NULL, "leave out what the keys refer to, as for a mod"},
    [OPTION_EXCLUDE] = {"exclude", 0, "GLOB", "leave out the files that match; may be repeated"},
    [OPTION_IGNORE_UNKNOWN] = {"ignore-unknown", 0, NULL,
                               "skip components that the game's tool does not know"},
    [OPTION_TRACE] = {"trace", 0, "FILE", "write a trace, for Perfetto or for report"},
};

static const command *const commands[] = {
    &htch__ls_command,     &htch__load_command,   &htch__show_command, &htch__spawn_command,
    &htch__check_command,  &htch__deps_command,   &htch__pack_command, &htch__unused_command,
    &htch__schema_command, &htch__report_command,
};

static bool takes_option(const command *topic, option which) {
    if (which == OPTION_MOUNT && topic != NULL) {
        return !topic->uses_no_assets;
    }
    return ((COMMON_OPTIONS | (topic != NULL ? topic->options : 0)) & OPTION_BIT(which)) != 0;
}

static void print_options(const command *topic) {
    puts("\nOptions:");
    for (option which = 0; which < OPTION_END; which++) {
        const option_form *form = &forms[which];
        if (takes_option(topic, which)) {
            const char letter[] = {'-', form->letter, ',', '\0'};
            printf("  %3s --%s %-*s %s\n", form->letter != 0 ? letter : "", form->name,
                   15 - (int)strlen(form->name), form->value != NULL ? form->value : "",
                   form->help);
        }
    }
}

void htch__print_help(const command *topic) {
    const char *program = htch__program_name();
    if (topic != NULL) {
        const bool needs_mount = !topic->uses_no_assets && !topic->needs_no_mount;
        printf("Usage: %s %s %s%s%s[OPTION]...\n\n%s\n", program, topic->name,
               needs_mount ? "-m MOUNT [-m MOUNT]... " : "", topic->operands,
               topic->most_operands > 0 ? " " : "", topic->details);
        print_options(topic);
        printf("\nExample:\n  %s %s\n", program, topic->example);
        return;
    }
    printf("Usage: %s COMMAND -m MOUNT [-m MOUNT]... [ARGS] [--json]\n\n"
           "Loads, checks and packs a game's assets.\n\nCommands:\n",
           program);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        printf("  %-6s %s\n", commands[i]->name, commands[i]->summary);
    }
    print_options(NULL);
    printf("\nExample:\n  %s %s\n\n", program, htch__load_command.example);
    printf("The exit status is 0, 1 if an asset or a mount failed, or 2 for wrong usage.\n"
           "\"%s COMMAND --help\" tells more.\n",
           program);
}

static bool parse_count(const char *value, uint32_t *out) {
    char *end = NULL;
    const unsigned long long count = strtoull(value, &end, 10);
    if (!isdigit((unsigned char)value[0]) || *end != '\0' || count < 1 || count > MOST_INSTANCES) {
        htch__print_error("--count takes a number from 1 to %d, not \"%s\"", MOST_INSTANCES, value);
        return false;
    }
    *out = (uint32_t)count;
    return true;
}

static bool parse_seconds(option which, const char *value, double *out) {
    if (strcmp(value, "never") == 0) {
        *out = HTCH_FOREVER;
        return true;
    }
    char *end = NULL;
    const double seconds = strtod(value, &end);
    if (end == value || *end != '\0' || !(seconds >= 0)) {
        htch__print_error("--%s takes seconds, such as 1.5, or \"never\"; not \"%s\"",
                          forms[which].name, value);
        return false;
    }
    *out = seconds > 0 ? seconds : HTCH_NOW;
    return true;
}

static bool set_value(request *out, option which, const char *value) {
    switch (which) {
    case OPTION_COUNT:
        return parse_count(value, &out->count);
    case OPTION_TTL:
        return parse_seconds(which, value, &out->ttl);
    case OPTION_AUTO_DESPAWN:
        return parse_seconds(which, value, &out->auto_despawn);
    case OPTION_OUTPUT:
        out->output = value;
        return true;
    case OPTION_TRACE:
        out->trace = value;
        return true;
    case OPTION_EXCLUDE:
        out->excludes[out->exclude_count++] = value;
        return true;
    default:
        out->mounts[out->mount_count++] = value;
        return true;
    }
}

/* `*attached` is the value in "--name=VALUE" or "-nVALUE", or NULL. */
static bool is_spelling_of(const char *word, const option_form *form, const char **attached) {
    if (word[1] != '-') {
        *attached = word[2] != '\0' ? word + 2 : NULL;
        return word[1] == form->letter;
    }
    const char *name = word + 2;
    const size_t length = strcspn(name, "=");
    *attached = name[length] == '=' ? name + length + 1 : NULL;
    return length == strlen(form->name) && strncmp(name, form->name, length) == 0;
}

/* Takes the option at `words`, and returns how many words it has, or 0 for wrong usage. */
static int parse_option(char *const *words, request *out) {
    const char *attached = NULL;
    option which = 0;
    while (which < OPTION_END && !is_spelling_of(words[0], &forms[which], &attached)) {
        which++;
    }
    if (which == OPTION_END || (forms[which].value == NULL && attached != NULL)) {
        htch__print_error("unknown option \"%s\"", words[0]);
        return 0;
    }
    out->has[which] = true;
    if (forms[which].value == NULL) {
        return 1;
    }
    const char *value = attached != NULL ? attached : words[1];
    if (value == NULL || value[0] == '\0') {
        htch__print_error("--%s needs a value: %s", forms[which].name, forms[which].help);
        return 0;
    }
    if (!set_value(out, which, value)) {
        return 0;
    }
    return attached != NULL ? 1 : 2;
}

static bool parse_word(const char *word, request *out) {
    if (out->command != NULL) {
        out->operands[out->operand_count++] = word;
        return true;
    }
    if (strcmp(word, "help") == 0) {
        out->has[OPTION_HELP] = true;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(word, commands[i]->name) == 0) {
            out->command = commands[i];
            return true;
        }
    }
    htch__print_error("unknown command \"%s\"", word);
    return false;
}

static bool suits_command(const request *asked) {
    const command *chosen = asked->command;
    for (option which = 0; which < OPTION_END; which++) {
        if (asked->has[which] && !takes_option(chosen, which)) {
            htch__print_error("%s has no option --%s", chosen->name, forms[which].name);
            return false;
        }
    }
    if (asked->operand_count < chosen->fewest_operands) {
        htch__print_error("%s needs a %s", chosen->name, chosen->operands);
    } else if (asked->operand_count > 0 && chosen->most_operands == 0) {
        htch__print_error("%s takes no key, so \"%s\" is one too many", chosen->name,
                          asked->operands[0]);
    } else if (asked->operand_count > chosen->most_operands) {
        htch__print_error("%s takes only %s, so \"%s\" is one too many (a pattern needs quotes)",
                          chosen->name, chosen->operands, asked->operands[chosen->most_operands]);
    } else if (chosen == &htch__pack_command && asked->output == NULL) {
        htch__print_error("%s needs a file to write: -o FILE", chosen->name);
    } else if (asked->has[OPTION_DOT] && asked->has[OPTION_JSON]) {
        htch__print_error("choose one of --dot and --json");
    } else {
        return true;
    }
    return false;
}

static void report_no_command(void) {
    byte_buffer names = new_text();
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        htch__buffer_format(&names, "%s%s", i > 0 ? ", " : "", commands[i]->name);
    }
    htch__print_error("no command: give one of %s", chars_of(&names));
    htch__buffer_free(&names);
}

bool htch__arguments_parse(int argc, char **argv, request *out) {
    *out = (request){
        .mounts = htch__array_new((size_t)argc, sizeof *out->mounts),
        .operands = htch__array_new((size_t)argc, sizeof *out->operands),
        .excludes = htch__array_new((size_t)argc, sizeof *out->excludes),
        .count = 1,
    };
    bool options_ended = false;
    for (int i = 1, taken = 0; i < argc; i += taken) {
        if (options_ended || argv[i][0] != '-' || argv[i][1] == '\0') {
            taken = parse_word(argv[i], out) ? 1 : 0;
        } else if (strcmp(argv[i], "--") == 0) {
            options_ended = true;
            taken = 1;
        } else {
            taken = parse_option(&argv[i], out);
        }
        if (taken == 0) {
            return false;
        }
    }
    if (out->has[OPTION_HELP] || out->has[OPTION_VERSION]) {
        return true;
    }
    if (out->command == NULL) {
        report_no_command();
        return false;
    }
    return suits_command(out);
}

void htch__arguments_free(request *asked) {
    free(asked->mounts);
    free(asked->operands);
    free(asked->excludes);
}
