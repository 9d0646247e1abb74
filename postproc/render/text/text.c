/* A document for people at a terminal. */
#include "postproc/render/text/text.h"
#include "postproc/render/text/terminal.h"

void hr_render_text(const struct hr_document *document, FILE *out) {
    struct hr_terminal terminal = {.out = out, .style = hr_text_style_for(out)};
    terminal.style.all = document->show_all;
    g_autoptr(GPtrArray) shown = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < document->sections->len; i++) {
        const struct hr_section *section = document->sections->pdata[i];
        if (!section->data_only && (hr_row_count(section) > 0 || section->notes->len > 0))
            g_ptr_array_add(shown, g_memdup2(section, sizeof *section));
    }
    if (document->text_lines && !document->show_all)
        hr_fit_screen(shown, document->text_lines, terminal.style);
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < shown->len; i++) {
        if (i > 0)
            hr_end_line(&terminal);
        hr_write_section(&terminal, shown->pdata[i], explained);
    }
    if (shown->len == 0)
        hr_write_prose(&terminal, HR_INK_PLAIN, "This run has nothing to show in this view.", 0);
}
