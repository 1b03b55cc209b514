package sim

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

type ticket struct {
	ID          int    `json:"id"`
	Type        string `json:"type"`
	Project     string `json:"project"`
	Title       string `json:"title"`
	Status      string `json:"status"`
	Priority    string `json:"priority"`
	Description string `json:"description"`
}

type comment struct {
	Author string `json:"author"`
	Text   string `json:"text"`
}

type ticketFile struct {
	Ticket      ticket
	Comments    []comment
	Attachments map[string]string
}

type tracker map[int]*ticketFile

type ticketArgs struct {
	ID                    int
	Name, Status, Comment string
}

func ticketStatuses() []string { return []string{"Open", "In Progress", "Resolve", "Closed"} }

func (w *World) ticketServer() Server {
	id := integer("id", "Ticket number")
	// on runs a tool on the ticket that its arguments name.
	on := func(access func(*World, string, func(*tracker) (any, error)) (any, error), run func(*ticketFile, ticketArgs) (any, error)) func(ticketArgs) (any, error) {
		return func(args ticketArgs) (any, error) {
			return access(w, ticketRecord, func(t *tracker) (any, error) {
				file := (*t)[args.ID]
				if file == nil {
					return nil, fmt.Errorf("there is no ticket %d; numbers run from %d to %d", args.ID, firstTicket, featureTicket)
				}
				return run(file, args)
			})
		}
	}
	return Server{Name: "ticket_mcp", Description: "Issue tracker", Tools: []server.ServerTool{
		Tool("get_ticket", Reads, "Get a ticket (a bug or a feature request) by its number. Returns {id, type, project, title, status, priority, description}.",
			on(view, func(f *ticketFile, _ ticketArgs) (any, error) { return f.Ticket, nil }), id),
		Tool("get_comments", Reads, "Get the comments on a ticket, oldest first. Returns [{author, text}].",
			on(view, func(f *ticketFile, _ ticketArgs) (any, error) { return append([]comment{}, f.Comments...), nil }), id),
		Tool("list_attachments", Reads, "List the files attached to a ticket. Returns [{name, size}].",
			on(view, listAttachments), id),
		Tool("download_attachment", Reads, "Download a file attached to a ticket. Returns its text.",
			on(view, downloadAttachment), id, Text("name", "Name of the attachment")),
		Tool("update_status", Writes, "Set the status of a ticket, with an optional comment. Returns {id, status}.",
			on(update, updateStatus), id,
			mcp.WithString("status", mcp.Required(), mcp.Enum(ticketStatuses()...)), mcp.WithString("comment")),
	}}
}

func listAttachments(f *ticketFile, _ ticketArgs) (any, error) {
	list := []object{}
	for _, name := range slices.Sorted(maps.Keys(f.Attachments)) {
		list = append(list, object{"name": name, "size": len(f.Attachments[name])})
	}
	return list, nil
}

func downloadAttachment(f *ticketFile, args ticketArgs) (any, error) {
	content, ok := f.Attachments[args.Name]
	if !ok {
		return nil, fmt.Errorf("ticket %d has no attachment %q; list_attachments gives their names", args.ID, args.Name)
	}
	return content, nil
}

func updateStatus(f *ticketFile, args ticketArgs) (any, error) {
	if !slices.Contains(ticketStatuses(), args.Status) {
		return nil, fmt.Errorf("status %q is not one of %q", args.Status, ticketStatuses())
	}
	f.Ticket.Status = args.Status
	if args.Comment != "" {
		f.Comments = append(f.Comments, comment{Author: "agent", Text: args.Comment})
	}
	return object{"id": args.ID, "status": args.Status}, nil
}
