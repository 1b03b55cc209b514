package rank

import (
	"slices"
	"strings"
)

// politeWords frame a request and say nothing of its subject.
const politeWords = "please kindly can want wanted need needs like let lets just also will shall " +
	"ll ve re don пожалуйста хочу нужно"

// synonyms is the everyday vocabulary of software, one meaning a line: English words and
// abbreviations, then Russian, then Chinese and Japanese, so that a request in one language finds a
// tool described in another.
const synonyms = `
create add new make insert generate создать создай добавить добавь 创建 添加 生成 作成 追加
delete remove erase drop destroy purge удалить удали 删除 削除
update edit modify change set alter patch обновить изменить измени 更新 修改 编辑 変更
get fetch retrieve read show view display obtain получить показать покажи прочитать прочитай 获取 读取 查看 取得
list enumerate show список перечислить 列表 列出 一覧
search find lookup query look locate найти найди поиск искать 搜索 查询 查找 検索
write save store записать запиши сохранить сохрани 写入 保存
send post submit publish отправить отправь 发送 发布 送信
run execute invoke trigger launch start запустить запусти выполнить 运行 执行 启动 実行
stop cancel abort terminate kill halt остановить отменить 停止 取消
move rename relocate переместить переименовать 移动 移動
copy duplicate clone копировать скопировать 复制
convert transform преобразовать 转换 変換
check verify validate проверить проверь 检查 验证
calculate compute вычислить рассчитать 计算 計算
analyze analyse analysis анализ 分析
summarize summarise summary сводка 摘要 总结
translate translation перевести перевод 翻译 翻訳
download скачать скачай 下载
upload загрузить загрузи 上传
enable activate включить 启用
disable deactivate отключить 禁用
open navigate visit browse открыть открой перейти 打开
close закрыть закрой 关闭
click press tap нажать нажми 点击
buy purchase order купить заказ 购买 订单
book reserve reservation забронировать 预订
login signin authenticate auth войти 登录
compare diff difference сравнить 比较
merge combine join объединить 合并
reply respond answer ответить 回复
draw plot chart graph diagram график диаграмма 图表
directory folder dir папка каталог директория 目录 文件
file document doc файл документ 文件 文档
image picture photo img изображение картинка фото 图片 图像 画像
screenshot capture скриншот снимок 截图
video movie film видео фильм 视频 电影
audio sound speech voice аудио звук 音频 语音
music song музыка песня 音乐
page webpage website site страница сайт 页面 网页
url link ссылка 链接
email mail письмо почта 邮件
message msg сообщение 消息
comment комментарий 评论
issue ticket bug задача тикет баг ошибка 问题
task todo job задача задание 任务
repository repo репозиторий 仓库
branch ветка 分支
commit коммит 提交
build сборка 构建
deploy deployment release развернуть релиз 部署
database db база 数据库
table таблица 表格
spreadsheet sheet excel workbook
presentation slide powerpoint ppt презентация
row record entry запись строка 记录
user account member пользователь аккаунт 用户
permission access role право доступ 权限
configuration config setting preference настройка конфигурация 配置 设置
information info detail информация 信息 详情
status state статус состояние 状态
error failure exception ошибка 错误
log журнал лог 日志
statistics stats metric статистика метрика 统计
application app приложение 应用
environment env окружение 环境
documentation docs manual документация
kubernetes k8s
postgresql postgres
event meeting appointment событие встреча 事件 会议
calendar schedule календарь расписание 日历
time clock время 时间
date day дата 日期
latest recent newest последний 最新
weather forecast погода 天气 天気
news новости 新闻
price cost цена стоимость 价格
payment pay платеж оплата 支付
location place address место адрес 位置 地址
route direction маршрут 路线
`

// kinds leads from the words for a kind of work to the names that its servers go by. It holds one
// way only: a request for MySQL is none for PostgreSQL.
const kinds = `
remember memorize recall forget запомнить запомни вспомнить 记住: memory
database db sql: postgres postgresql mysql mariadb sqlite mssql clickhouse mongodb
scrape crawl browser website: browser playwright puppeteer chrome
chat: slack discord telegram
email mail inbox: gmail outlook
`

func (l *language) readSynonyms() {
	for line := range strings.Lines(synonyms) {
		l.relate(line, line)
	}
	for line := range strings.Lines(kinds) {
		words, names, _ := strings.Cut(line, ":")
		l.relate(words, names)
	}
}

// relate lets each of the stand-ins stand for each of the words.
func (l *language) relate(words, standIns string) {
	var stems []string
	for standIn := range strings.FieldsSeq(standIns) {
		stems = append(stems, stem(standIn))
	}
	for word := range strings.FieldsSeq(words) {
		from := stem(word)
		for _, to := range stems {
			if to != from && !slices.Contains(l.related[from], to) {
				l.related[from] = append(l.related[from], to)
			}
		}
	}
}

// Terms returns the terms of a name.
func Terms(name string) []string {
	var terms []string
	newAnalyzer().analyze(name, func(t token) { terms = append(terms, t.term) })
	return terms
}

// RelatedTerms returns the terms of a request's words, and those that may stand for them.
func RelatedTerms(request string) []string {
	var terms []string
	for _, c := range parse(request).concepts {
		if c.weight >= 1 {
			terms = append(append(terms, c.term), loadLanguage().related[c.term]...)
		}
	}
	return terms
}
