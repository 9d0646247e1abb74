/* The files of page/, which embed.cmake turns into these strings. */
#ifndef HR_POSTPROC_RENDER_HTML_ASSETS_H
#define HR_POSTPROC_RENDER_HTML_ASSETS_H

extern const char hr_html_template[], hr_html_style[], hr_html_script[];

#endif
