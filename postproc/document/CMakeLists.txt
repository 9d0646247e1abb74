# Tables of typed cells.
hr_layer(postproc/document
  USES postproc/util
  SOURCES document.c)
