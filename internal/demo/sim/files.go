package sim

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/mark3labs/mcp-go/server"
)

// folder is a real directory that no path leads out of.
type folder string

func (w *World) folder(name string) folder { return folder(filepath.Join(w.dir, name)) }

func (f folder) with(name string, use func(root *os.Root, name string) error) error {
	name = path.Clean(filepath.ToSlash(name))
	if !filepath.IsLocal(name) {
		return fmt.Errorf("path %q leads outside the folder; give a relative one, such as tickets/731", name)
	}
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return err
	}
	defer root.Close()
	err = use(root, name)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	return err
}

func (f folder) read(name string) (string, error) {
	var data []byte
	err := f.with(name, func(root *os.Root, name string) (err error) {
		data, err = root.ReadFile(name)
		return err
	})
	return string(data), err
}

func (f folder) write(name, content string) error {
	return f.with(name, func(root *os.Root, name string) error {
		if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
			return err
		}
		return root.WriteFile(name, []byte(content), 0o600)
	})
}

// walk visits the file of that name, or each file below it, in lexical order.
func (f folder) walk(name string, visit func(name, content string) error) error {
	return f.with(name, func(root *os.Root, name string) error {
		return fs.WalkDir(root.FS(), name, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := root.ReadFile(name)
			if err != nil {
				return err
			}
			return visit(name, string(data))
		})
	})
}

type fileArgs struct{ Path, Content string }

func (f folder) readTool(args fileArgs) (any, error) { return f.read(args.Path) }

func (f folder) writeTool(args fileArgs) (any, error) {
	return object{"path": args.Path, "size": len(args.Content)}, f.write(args.Path, args.Content)
}

func (f folder) listTool(args fileArgs) (any, error) {
	files := []object{}
	err := f.walk(args.Path, func(name, content string) error {
		files = append(files, object{"path": name, "size": len(content)})
		return nil
	})
	return files, err
}

func (f folder) mkdirTool(args fileArgs) (any, error) {
	return object{"path": args.Path}, f.with(args.Path, func(root *os.Root, name string) error {
		return root.MkdirAll(name, 0o700)
	})
}

func (w *World) sambaServer() Server {
	share := w.folder(shareFolder)
	file := Text("path", "Path on the share")
	return Server{Name: "samba_mcp", Description: "Network file share", Tools: []server.ServerTool{
		Tool("list_files", Reads, "List the files in a folder of the network share, and below it. Returns [{path, size}].",
			share.listTool, Text("path", `Folder on the share; "." is its root`)),
		Tool("download_file", Reads, "Download a file from the network share. Returns its text.", share.readTool, file),
		Tool("upload_file", Writes, "Upload a text file to the network share, replacing any at that path. Returns {path, size}.",
			share.writeTool, file, Text("content", "Text of the file")),
	}}
}

func (w *World) filesystemServer() Server {
	work := w.folder(workFolder)
	file := Text("path", "Path from the repository's root")
	return Server{Name: "filesystem_mcp", Description: "Working folder of two-server", Tools: []server.ServerTool{
		Tool("create_directory", Writes, "Create a directory, with its parents, in the working folder. Returns {path}.", work.mkdirTool, file),
		Tool("write_file", Writes, "Write a text file in the working folder, replacing any at that path. Returns {path, size}.",
			work.writeTool, file, Text("content", "Text of the file")),
		Tool("read_file", Reads, "Read a file in the working folder. Returns its text.", work.readTool, file),
	}}
}
