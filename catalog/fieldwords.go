package catalog

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"codemode/catalog/texts"
)

// commonFieldWords are words that programmers name fields with, in the singular. One that is also a
// common name of a person or a place is left out.
const commonFieldWords = `
access account action active actor add added addition address admin after age agent alert alias all allow
allowed alpha amount answer api app approved archived area arg argument array article asset assignee attachment
attempt attribute auth author available avatar average avg balance bar base batch baz before begin beta billing
block blocked body bool boolean bottom branch brand browser bucket build byte cache call cancelled capacity
caption card category celsius change changed channel char check checksum child children city class client close
closed cluster code col color column command comment commit company complete completed condition confidence
config connection contact container content context conversation cost count country cpu create created creator
currency current cursor customer data database date day default delete deleted deletion delta department depth
description destination detail device diff dir direction directory disabled disk display distance doc document
domain done down draft due duration edge element email enabled encoding end endpoint entity entry env
environment error event exclude exist exit expected expire expired expiry extension extra fahrenheit failed
failure false feature fee field file filename filter first flag folder foo form format found free from full
function gamma gender global group has hash head header health height hidden high hint history hit host hostname
hour href html humidity icon identifier image inactive include index info inner input insertion instance
interval invalid invoice issue item job json key keyword kind label lang language large last lat latency latest
latitude layer left len length level limit line link list lng local locale location lock locked log login lon
long longitude low main major match max maximum mean median medium member memory message meta metadata method
metric mime min minimum minor minute missing mode model modified module month msg name namespace negative nested
network new next nickname node note num number object offset old open operation option order org organization
origin original other outer output owner package page param parameter parent part passed password patch path
pattern payload payment pending percent period permission phone pid plan platform point policy port position
positive post postcode prefix pressure prev previous price primary priority private process product profile
progress project prompt property protocol provider public pull push qty quantity query question queue quota
range rank rate rating ratio raw read ready reason record ref reference region remaining remote remove removed
repo repository request required reset resource response result retry revision right role root route row rule
run running schema scope score second secondary secret section self sender server service session setting
severity sha shipping short signature site size skipped sku slug small snippet sort source speed stack stage
start started stat state status stderr stdout step stop storage street string style subject subtotal success
suffix sum summary symbol system table tag target task tax team temp temperature template tenant term test text
thread thumbnail ticket time timeout timestamp timezone title token tool top topic total true type uid unit
unknown update updated uptime uri url usage used user username uuid val valid value variable version video view
visible volume warning week weight width wind window word workspace write year zip zone адрес дата значение
идентификатор имя код количество название наименование номер описание ошибка статус сумма текст тип фамилия цена
`

var fieldWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(commonFieldWords) {
		words[word] = true
	}
	return words
})

// isFamiliar reports whether a key is as short as x or id, or holds a common word for a field.
func isFamiliar(key string) bool {
	words := texts.Words(strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return ' '
		}
		return r
	}, key))
	known := fieldWords()
	return len(key) <= 2 || slices.ContainsFunc(words, func(word string) bool {
		return word == "id" || known[word] || known[strings.TrimSuffix(word, "s")] || known[strings.TrimSuffix(word, "es")] ||
			known[strings.TrimSuffix(word, "ies")+"y"] && strings.HasSuffix(word, "ies")
	})
}
