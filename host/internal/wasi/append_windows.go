package wasi

import "os"

// Here a file appends or not from when it is opened.
const openToAppend = os.O_APPEND

func setAppend(*os.File, bool) error { return ErrNotSup }
