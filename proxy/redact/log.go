package redact

import (
	"context"
	"log/slog"
)

// Handler returns a log handler that passes each record on to next without its secrets.
func (r *Redactor) Handler(next slog.Handler) slog.Handler {
	if wrapped, ok := next.(handler); ok && wrapped.redactor == r {
		return next
	}
	return handler{next, r}
}

type handler struct {
	slog.Handler
	redactor *Redactor
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	clean := slog.NewRecord(record.Time, record.Level, h.redactor.Text(record.Message), record.PC)
	for attr := range record.Attrs {
		clean.AddAttrs(h.clean(attr))
	}
	return h.Handler.Handle(ctx, clean)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(h.cleanAll(attrs)), h.redactor}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.redactor}
}

func (h handler) cleanAll(attrs []slog.Attr) []slog.Attr {
	clean := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		clean[i] = h.clean(attr)
	}
	return clean
}

func (h handler) clean(attr slog.Attr) slog.Attr {
	value := attr.Value.Resolve()
	if value.Kind() == slog.KindGroup {
		return slog.GroupAttrs(attr.Key, h.cleanAll(value.Group())...)
	}
	text := value.String()
	if clean := h.redactor.Text(text); clean != text {
		return slog.String(attr.Key, clean)
	}
	return attr
}
