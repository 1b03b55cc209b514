package script

import (
	"fmt"
	"slices"
	"strings"
)

// logHalf is how many bytes are kept from each end of a script's logs, more than a budget shows.
const logHalf = 128 << 10

// Logs keeps the first and the last lines of the console in bounded memory.
type Logs struct {
	Head, Tail         []string
	HeadSize, TailSize int
	// Dropped counts the lines between the two, and Cut says that any text is missing.
	Dropped int
	Cut     bool
}

func (l *Logs) add(line string) {
	if len(line) >= logHalf {
		half := logHalf/2 - 32
		line = strings.ToValidUTF8(fmt.Sprintf("%s … %d bytes … %s", line[:half], len(line)-2*half, line[len(line)-half:]), "")
		l.Cut = true
	}
	if len(l.Tail) == 0 && l.HeadSize+len(line) < logHalf {
		l.Head = append(l.Head, line)
		l.HeadSize += len(line) + 1
		return
	}
	l.Tail = append(l.Tail, line)
	l.TailSize += len(line) + 1
	for l.TailSize > logHalf {
		l.TailSize -= len(l.Tail[0]) + 1
		l.Tail[0] = "" // lets go of the text
		l.Tail = l.Tail[1:]
		l.Dropped++
		l.Cut = true
	}
}

// Text is the block that the agent gets, or "" if nothing was logged.
func (l *Logs) Text() string {
	if l.HeadSize+l.TailSize == 0 {
		return ""
	}
	var gap []string
	if l.Dropped > 0 {
		gap = []string{fmt.Sprintf("… %d lines dropped …", l.Dropped)}
	}
	return strings.Join(slices.Concat([]string{"Logs:"}, l.Head, gap, l.Tail), "\n")
}

// Last is the latest line, or "".
func (l *Logs) Last() string {
	for _, lines := range [][]string{l.Tail, l.Head} {
		if len(lines) > 0 {
			return lines[len(lines)-1]
		}
	}
	return ""
}

// LogsOf returns the logs of a script that logged one line, or nothing if that is empty.
func LogsOf(line string) (logs Logs) {
	if line != "" {
		logs.add(line)
	}
	return logs
}
