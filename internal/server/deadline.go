package server

import (
	"net/http"
	"slices"
	"time"
)

const (
	// A client gets writePatience to read each writePiece of a response.
	writePatience = 30 * time.Second
	writePiece    = 1 << 20
)

// withWriteDeadlines drops a client that stops reading. http.Server.WriteTimeout would also end
// the streams and the long runs of clients that do read.
func withWriteDeadlines(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(&deadlineWriter{w, http.NewResponseController(w)}, r)
	})
}

type deadlineWriter struct {
	http.ResponseWriter
	control *http.ResponseController
}

func (w *deadlineWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *deadlineWriter) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, writePiece) {
		w.inTime(func() {
			var n int
			n, err = w.ResponseWriter.Write(piece)
			written += n
		})
		if err != nil {
			break
		}
	}
	return written, err
}

// Flush is there for the library, which finds it by a type assertion.
func (w *deadlineWriter) Flush() {
	w.inTime(func() { _ = w.control.Flush() }) // The next Write reports a broken connection.
}

func (w *deadlineWriter) inTime(write func()) {
	_ = w.control.SetWriteDeadline(time.Now().Add(writePatience))
	write()
	_ = w.control.SetWriteDeadline(time.Time{})
}
