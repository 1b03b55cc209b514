package tokens

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"codemode/internal/demo/sim"
	"codemode/proxy"
	"codemode/proxy/downstream"
)

// World is the built-in servers: the demo's, one with many records, and one that returns an image.
// A nil World has nothing to reset and no state.
type World struct {
	// Servers are the servers themselves, and Host serves them. The caller closes Host.
	Servers []sim.Server
	Host    *sim.Host

	demo    *sim.World
	browser browser
	entries []proxy.Server
}

// OpenWorld keeps its files in dir.
func OpenWorld(dir string) (w *World, err error) {
	w = &World{}
	if w.demo, err = sim.Open(dir); err != nil {
		return nil, err
	}
	w.Servers = append(w.demo.Servers(), ordersServer(), w.browser.server())
	if w.Host, err = sim.Listen(w.Servers); err != nil {
		return nil, err
	}
	for _, s := range w.Servers {
		w.entries = append(w.entries, proxy.Server{Spec: downstream.Spec{Name: s.Name, URL: w.Host.URL(s.Name)}, Description: s.Description})
	}
	return w, nil
}

// Reset brings back the state in which each task starts.
func (w *World) Reset() error {
	if w == nil {
		return nil
	}
	w.browser.opened.Store(false)
	return w.demo.Reset(sim.Scenario{})
}

// State describes all that tasks can change.
func (w *World) State() (string, error) {
	if w == nil {
		return "", nil
	}
	return w.demo.State()
}

type order struct {
	ID       int     `json:"id"`
	Customer int     `json:"customer"`
	Placed   string  `json:"placed"`
	Items    int     `json:"items"`
	Total    float64 `json:"total"`
	Status   string  `json:"status"`
}

const firstOrder, orderCount, customerCount = 1000, 300, 40

func orderNumbered(id int) order {
	status := []string{"paid", "shipped", "delivered"}[id%3]
	if id%97 == 0 {
		status = "disputed"
	}
	placed := time.Date(2026, time.January, 1+(id-firstOrder)/5, 0, 0, 0, 0, time.UTC)
	return order{id, 1 + id*7%customerCount, placed.Format(time.DateOnly), 1 + id%6, float64(900+id*3571%40000) / 100, status}
}

func ordersServer() sim.Server {
	type args struct{ ID int }
	const fields = "{id, customer, placed, items, total, status}"
	id := mcp.WithInteger("id", mcp.Required())
	return sim.Server{Name: "orders_mcp", Description: "Shop orders and customers", Tools: []server.ServerTool{
		sim.Tool("list_orders", sim.Reads, "List the shop's orders. Status is paid, shipped, delivered or disputed. Returns ["+fields+"].", func(args) (any, error) {
			orders := make([]order, orderCount)
			for i := range orders {
				orders[i] = orderNumbered(firstOrder + i)
			}
			return orders, nil
		}),
		sim.Tool("get_order", sim.Reads, "Get an order by its number. Returns "+fields+".", func(a args) (any, error) {
			if a.ID < firstOrder || a.ID >= firstOrder+orderCount {
				return nil, fmt.Errorf("there is no order %d", a.ID)
			}
			return orderNumbered(a.ID), nil
		}, id),
		sim.Tool("get_customer", sim.Reads, "Get a customer by id. Returns {id, email}.", func(a args) (any, error) {
			if a.ID < 1 || a.ID > customerCount {
				return nil, fmt.Errorf("there is no customer %d", a.ID)
			}
			return map[string]any{"id": a.ID, "email": fmt.Sprintf("customer%d@example.com", a.ID)}, nil
		}, id),
	}}
}

// browser has one tab, whose page is a blank image.
type browser struct{ opened atomic.Bool }

func (b *browser) server() sim.Server {
	type args struct{ URL string }
	return sim.Server{Name: "browser_mcp", Description: "Web browser", Tools: []server.ServerTool{
		sim.Tool("navigate_page", sim.Writes, "Open a URL in the browser. Returns {url}.", func(a args) (any, error) {
			b.opened.Store(true)
			return map[string]any{"url": a.URL}, nil
		}, sim.Text("url", "Address of the page")),
		sim.Tool("take_screenshot", sim.Reads, "Take a screenshot of the open page. Returns an image.", func(args) (any, error) {
			if !b.opened.Load() {
				return nil, errors.New("no page is open: call navigate_page first")
			}
			var data bytes.Buffer
			err := png.Encode(&data, image.NewPaletted(image.Rect(0, 0, 1280, 720), color.Palette{color.White}))
			return &mcp.CallToolResult{Content: []mcp.Content{mcp.NewImageContent(base64.StdEncoding.EncodeToString(data.Bytes()), "image/png")}}, err
		}),
	}}
}
