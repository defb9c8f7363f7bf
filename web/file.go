package web

import (
	"io"
	"mime"
	"net/http"
)

// file is a result that is not JSON.
type file struct {
	name string
	// inline lets a browser show it and not save it.
	inline bool
	write  func(io.Writer) error
}

// send returns an error that comes before the first byte, for the caller to be
// told. After that it breaks the connection, so that a part cannot pass for the whole.
func (f file) send(c *call, mediaType string) error {
	disposition := "attachment"
	if f.inline {
		disposition, mediaType = "inline", mediaType+"; charset=utf-8"
	}
	c.w.Header().Set("Content-Type", mediaType)
	c.w.Header().Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": f.name}))
	w := &watchedWriter{Writer: c.w}
	err := f.write(w)
	if err != nil && w.written {
		c.Logger.Warn("download cut off", "route", c.r.Pattern, "error", err)
		panic(http.ErrAbortHandler)
	} else if err != nil {
		c.w.Header().Del("Content-Disposition")
	}
	return err
}

type watchedWriter struct {
	io.Writer
	written bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.written = true
	return w.Writer.Write(p)
}
