// Reference writes commands.md and settings.md, from the command and setting
// tables, into the folder that it is given.
package main

//go:generate go run . ../../docs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/sorreldb/sorrel/internal/server"
)

const notice = "<!-- Written by `go generate ./...` from the tables in the source. Do not edit. -->\n\n"

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: reference FOLDER")
	}
	if err := generate(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func generate(folder string) error {
	commands, settings := bytes.NewBufferString(notice), bytes.NewBufferString(notice)
	writeCommands(commands, server.Commands().All())
	writeSettings(settings)
	return errors.Join(
		os.WriteFile(filepath.Join(folder, "commands.md"), commands.Bytes(), 0o644),
		os.WriteFile(filepath.Join(folder, "settings.md"), settings.Bytes(), 0o644),
	)
}

func writeHeader(w io.Writer, columns ...string) {
	writeRow(w, columns...)
	fmt.Fprintln(w, strings.Repeat("|---", len(columns))+"|")
}

func writeRow(w io.Writer, cells ...string) {
	for _, cell := range cells {
		fmt.Fprintf(w, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
	}
	fmt.Fprintln(w, "|")
}

// prose escapes what Markdown would take for markup.
func prose(text string) string {
	return strings.NewReplacer("*", `\*`, "<", "&lt;", "[", `\[`).Replace(text)
}

func code(text string) string { return "`" + text + "`" }
