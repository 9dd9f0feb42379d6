"""The words by which gitmem reads notes in each language. This is data; `words.py` matches it.

Words are in lower case, with spaces between them. `_` joins the words of a phrase, and `*` ends a
stem. Chinese, Japanese and Korean words are found anywhere in a text.
"""

from typing import NamedTuple


class Commands(NamedTuple):
    """The words of a rule about a command or a file, for `phrasing.py`. They have no stems."""

    limits: str = ""
    """They open a condition or, in Japanese, Korean and Turkish, end it."""
    bans: str = ""
    contrasts: str = ""
    """They forbid only beside a verb, or after a recommendation."""
    running: str = ""
    using: str = ""
    """Unlike what is run, what is used may be a name in code."""
    editing: str = ""
    joiners: str = ""
    reasons: str = ""
    fillers: str = ""
    """They change nothing of what is forbidden."""
    before: str = ""
    without: str = ""
    together: str = ""
    own_files: str = ""
    """They stand for the files that the rule applies to."""
    elsewhere: str = ""
    """In a condition, they say that the rule is about what is written, and not what is run."""


class Language(NamedTuple):
    name: str
    rule_titles: str
    """What a heading or a lead-in calls a list of rules."""
    firm: str
    """They make a rule wherever they stand in its opening."""
    binding: str
    """They make a rule of a short entry, or of a sentence that they open."""
    orders: str
    """They make a rule only of a sentence that they open."""
    negations: str
    hedges: str
    """They make a rule less than binding."""
    pointers: str
    """They point to the list below."""
    status: str
    """The field of a decision record that says whether it holds."""
    retired: str
    rejected: str
    decisions: str
    options: str
    pros_and_cons: str
    common: str = ""
    """Frequent in this language and rare in others, so that they tell it apart."""
    letters: str = ""
    """Its letters, besides a to z and those of Chinese, Japanese and Korean."""
    hints: str = ""
    """They may make a rule, but as often only state a fact."""
    revocations: str = ""
    """With these, a person takes back what they said. They have no stems."""
    asides: str = ""
    """They stand beside a revocation, and are no part of what it is about."""
    passing: str = ""
    """They limit what is said to the moment, or to a condition."""
    commands: Commands = Commands()


LANGUAGES = (
    Language(
        "English",
        rule_titles="rule rules constraint constraints invariant invariants non_negotiable "
        "non_negotiables don'ts donts dont important convention conventions guideline guidelines "
        "policy policies",
        firm="you_must must_not must_never must_always mustn't",
        binding="never always must forbidden prohibited mandatory",
        orders="do_not don't",
        hints="do_not don't shall",
        revocations="forget_what_i forget_everything_i forget_the_rule forget_my_rule "
        "forget_that_rule forget_my_earlier forget_my_previous ignore_what_i ignore_my_earlier "
        "ignore_my_previous disregard_what_i disregard_my never_mind_what_i scratch_that "
        "scratch_what_i i_take_back i_take_that_back i_take_it_back changed_my_mind drop_the_rule "
        "scrap_the_rule no_longer_applies no_longer_holds",
        asides="said say told wrote asked earlier before previously yesterday last time week "
        "regarding rule instruction thing what actually ok okay oh also so",
        passing="for_now for_the_moment this_time today tonight this_once just_once for_this "
        "in_this_session in_this_conversation temporarily until unless if maybe perhaps",
        negations="not no never none nor neither nothing nobody without cannot avoid except unless "
        "dont forbidden don't doesn't didn't can't couldn't won't wouldn't shouldn't mustn't "
        "needn't shan't isn't aren't wasn't weren't hasn't haven't hadn't ain't",
        hedges="should may might can could prefer* try usually generally normally typically "
        "ideally mostly often sometimes rarely optional* consider recommended unless except if "
        "when until possible avoid allowed fine longer obsolete deprecated",
        pointers="these the_following as_follows below",
        status="status state",
        retired="superseded superceded deprecated obsolete withdrawn retired replaced abandoned",
        rejected="rejected declined discarded not_chosen",
        decisions="decision decisions adr adrs rfc rfcs",
        options="option options alternative alternatives approach approaches",
        pros_and_cons="pros cons advantages disadvantages benefits drawbacks pros_and_cons",
        common="the and of with that this are is when from not should it be we you by as or an its "
        "has have was were will can only before after all each every if than then there into "
        "about which use uses used using run runs need needs never always must for to in",
        commands=Commands(
            bans="never do_not don't dont must_not mustn't should_not shouldn't may_not avoid "
            "forbidden prohibited banned is_forbidden are_forbidden is_prohibited "
            "are_prohibited is_banned are_banned is_strictly_forbidden is_not_allowed "
            "are_not_allowed not_allowed",
            contrasts="not instead_of rather_than",
            running="run running execute executing must_pass",
            using="use using used invoke call pass",
            editing="edit editing edited modify modifying modified change changed touch touched "
            "hand-edit hand-edited overwrite write_to",
            joiners="or and nor then",
            limits="unless except if when while until on in against from inside outside during "
            "after automatically only locally avoid",
            reasons="because since as_it even to_bypass to_skip to_get_around",
            fillers="every each any the a an you we please always must ever be do also first "
            "raw bare plain copy copies tree "
            "command commands flag directly manually by_hand yourself here at_all again "
            "file files files_in files_under anything_in anything_under directory folder "
            "generated in_this_repo in_this_repository in_this_project for_any_reason "
            "under_any_circumstances make_sure_to remember_to important",
            before="before",
            without="without",
            together="with",
            own_files="these_files this_file those_files",
            elsewhere="script scripts workflow workflows code ci dockerfile dockerfiles docs "
            "documentation examples hooks tests",
        ),
    ),
    Language(
        "Chinese",
        rule_titles="规则 規則 规范 規範 约定 約定 约束 約束 准则 準則 守则 守則 红线 紅線 "
        "注意事项 注意事項 重要",
        firm="禁止 严禁 嚴禁 必须 必須 不得 务必 務必 切勿 请勿 請勿",
        binding="不要 绝不 絕不 永远 永遠 始终 始終 总是 總是 一律 不允许 不允許 不准",
        orders="别 別用 不能 不可",
        negations="不 没 沒 别 別 勿 無 无 禁止",
        hedges="尽量 盡量 可以 建议 建議 通常 最好 如果 除非",
        pointers="以下 如下 下列 下面",
        status="状态 狀態",
        retired="已废弃 已廢棄 废弃 廢棄 已弃用 已棄用 已取代 已被 已过时 已過時",
        rejected="已拒绝 已拒絕 拒绝 拒絕 否决 否決 未采用 未採用",
        decisions="决策 決策 决定",
        options="方案 选项 選項",
        pros_and_cons="优点 優點 缺点 缺點",
        revocations="忘掉我之前说的 忘掉我说的 忘记我之前说的 忘了我之前说的 "
        "忘掉我之前說的 我改主意了",
        asides="关于 關於 的话 的話 规则 規則",
        passing="暂时 暫時 这次 這次 今天 如果",
        commands=Commands(
            bans="不要 禁止 严禁 嚴禁 不得 切勿 请勿 請勿 绝不 絕不 不允许 "
            "不允許 不准 别 別 不能 不可",
            contrasts="而不是",
            running="运行 運行 执行 執行",
            using="使用 用",
            editing="修改 编辑 編輯 改动",
            joiners="或 或者 和",
            limits="除非 如果 在 时 時",
            reasons="因为 因為",
            fillers="永远 永遠 绝对 絕對 请 請 手动 手動 直接 命令 文件",
        ),
    ),
    Language(
        "Japanese",
        rule_titles="ルール 規則 規約 制約 原則 方針 ガイドライン 注意事項 重要",
        firm="禁止 厳禁 必須 必ず 絶対 てはいけ ではいけ てはなら なければなら ないこと "
        "ないでください",
        binding="常に 決して すること",
        orders="",
        negations="ない ません 禁止",
        hedges="なるべく できれば できるだけ 推奨 通常 場合",
        pointers="以下 次の 下記",
        status="ステータス 状態",
        retired="廃止 非推奨 置き換え 置換済",
        rejected="却下 不採用",
        decisions="決定",
        options="選択肢 代替案 案",
        pros_and_cons="メリット デメリット 利点 欠点 長所 短所",
        commands=Commands(
            bans="禁止 厳禁 ない ないこと ないで てはいけない てはいけません てはならない",
            running="実行",
            using="使用 使わ 使っ",
            editing="編集 変更",
            joiners="や または と",
            limits="では 場合 限り",
            fillers="を は し 絶対 絶対に 決して ください です 手で 手動で 直接 コマンド",
        ),
    ),
    Language(
        "Korean",
        rule_titles="규칙 규약 원칙 제약 컨벤션 가이드라인 지침 주의사항 중요",
        firm="금지 반드시 절대 마세요 마십시오 말_것 말것",
        binding="항상 필수 해야 마라",
        orders="",
        negations="않 금지 없 말_것 말것 마세요 마라 안_되 안되 안_된 안된 안_돼 안돼 안_함 안함",
        hedges="가급적 가능하면 권장 보통 경우",
        pointers="다음 아래",
        status="상태",
        retired="폐기 대체됨",
        rejected="거부 기각 반려",
        decisions="결정",
        options="대안 옵션",
        pros_and_cons="장점 단점",
        commands=Commands(
            bans="금지 마세요 마십시오 말_것 마라",
            running="실행",
            using="사용 쓰지",
            editing="수정 편집",
            joiners="또는 이나",
            limits="에서 에서는 경우",
            fillers="을 를 은 는 하지 절대 절대로 직접 명령 명령어 파일",
        ),
    ),
    Language(
        "Russian",
        rule_titles="правил* ограничения соглашения требования запреты важно",
        firm="запрещ* запрещён* нельзя",
        binding="никогда всегда обязательно должен должна должно должны",
        orders="не_использ* не_дела* не_запуска* не_трога* не_меня* не_удаля* не_добавля* "
        "не_коммит* не_пуш* не_редактир* не_пиш*",
        negations="не нет никогда нельзя без",
        hedges="желательно можно обычно иногда если кроме возможности рекоменду*",
        pointers="следующ* эти ниже",
        status="статус",
        retired="устарел* заменен* заменён* отменен* отменён*",
        rejected="отклонен* отклонён* отвергнут*",
        decisions="решение решения",
        options="вариант* альтернатив*",
        pros_and_cons="плюсы минусы преимущества недостатки",
        common="и в не что это для по как из при или если только через все",
        letters="абвгдеёжзийклмнопрстуфхцчшщъыьэюя",
        commands=Commands(
            bans="никогда нельзя запрещено запрещён запрещена",
            contrasts="не а_не вместо",
            running="запускай запускайте запускать выполняй выполняйте выполнять",
            using="используй используйте использовать делай делайте делать",
            editing="редактируй редактируйте редактировать меняй меняйте менять трогай трогайте "
            "трогать",
            joiners="или и",
            limits="если кроме на в без пока",
            reasons="потому_что так_как",
            fillers="вручную напрямую команду файл",
        ),
    ),
    Language(
        "German",
        rule_titles="regel regeln richtlinien konventionen vorgaben einschränkungen verbote "
        "wichtig",
        firm="verboten untersagt darf_nicht dürfen_nicht auf_keinen_fall keinesfalls",
        binding="niemals immer stets muss müssen musst pflicht",
        orders="nicht nie kein keine keinen",
        hints="nie",
        negations="nicht nie niemals kein* ohne",
        hedges="sollte* kann können möglichst möglich meist* normalerweise wenn falls außer",
        pointers="folgende* diese",
        status="status",
        retired="ersetzt veraltet überholt abgelöst zurückgezogen",
        rejected="abgelehnt* verworfen*",
        decisions="entscheidung*",
        options="option optionen alternative alternativen",
        pros_and_cons="vorteile nachteile",
        common="der die das und ist nicht mit für auf ein eine werden wird von im zu sind wir",
        letters="äöüß",
        revocations="vergiss_was_ich vergiss_die_regel ignoriere_was_ich gilt_nicht_mehr",
        asides="über zu zur zum gesagt habe hab vorhin früher der die das den regel bitte",
        passing="vorerst diesmal heute ausnahmsweise vorübergehend bis wenn falls vielleicht",
        commands=Commands(
            bans="nie niemals keinesfalls auf_keinen_fall verboten ist_verboten sind_verboten",
            contrasts="nicht kein statt",
            running="ausführen führe",
            using="verwenden verwende benutzen benutze nutzen nutze",
            editing="bearbeiten bearbeite ändern ändere editieren",
            joiners="oder und",
            limits="außer wenn falls auf gegen ohne",
            reasons="weil denn",
            fillers="aus bitte den die befehl datei von_hand manuell direkt",
        ),
    ),
    Language(
        "French",
        rule_titles="règle règles contraintes consignes interdictions directives_de",
        firm="interdit* il_faut ne_doit ne_doivent",
        binding="jamais toujours doit doivent obligatoire*",
        orders="ne_pas ne_jamais n'utilise* ne_modifie* ne_fai* ne_pousse* à_ne_pas",
        negations="pas jamais sans aucun*",
        hedges="devrait devraient peut peuvent généralement préférence si sauf",
        pointers="suivant* ces ci_dessous",
        status="statut état",
        retired="remplacé* obsolète déprécié* abandonné*",
        rejected="rejeté* refusé* écarté*",
        decisions="décision décisions",
        options="option options alternative alternatives",
        pros_and_cons="avantages inconvénients",
        common="le la les des est une dans pour avec sur pas sont qui du nous",
        letters="àâæçéèêëîïôœùûüÿ",
        revocations="oublie_ce_que_j'ai oubliez_ce_que_j'ai oublie_la_règle",
        asides="dit sur à propos de du des le la les avant",
        passing="pour_l'instant pour_le_moment cette_fois aujourd'hui temporairement si peut_être",
        commands=Commands(
            bans="jamais ne_pas interdit est_interdit est_interdite",
            contrasts="pas au_lieu_de",
            running="lancer lance lancez exécuter n'exécute n'exécutez",
            using="utiliser utilise utilisez n'utilise n'utilisez",
            editing="modifier modifie modifiez éditer",
            joiners="ou et ni",
            limits="sauf si sur sans",
            reasons="car parce_que",
            fillers="ne la le commande fichier à_la_main manuellement directement",
        ),
    ),
    Language(
        "Spanish",
        rule_titles="regla reglas normas restricciones convenciones directrices prohibiciones "
        "importante",
        firm="prohibid* no_debe* no_se_debe*",
        binding="nunca jamás siempre debe debes deben obligatori*",
        orders="no_usar no_hacer no_hagas no_modifi* no_edites no_editar no_ejecut* no_subas "
        "no_subir no_toques no_tocar no_borres no_borrar no_utilices no_utilizar no_uses",
        negations="no nunca jamás sin",
        hedges="debería* puede pueden normalmente preferiblemente posible si salvo excepto",
        pointers="siguiente* estos estas",
        status="estado",
        retired="reemplazad* sustituid* obsolet* retirad*",
        rejected="rechazad* descartad*",
        decisions="decisión decisiones",
        options="opción opciones alternativa*",
        pros_and_cons="ventajas desventajas contras",
        common="el la los las del que una para con por es son se",
        letters="áéíñóúü",
        revocations="olvida_lo_que olvide_lo_que ignora_lo_que olvida_la_regla",
        asides="te dije sobre de del el la los las antes",
        passing="por_ahora esta_vez hoy temporalmente hasta si quizá quizás",
        commands=Commands(
            bans="nunca jamás prohibido está_prohibido",
            contrasts="no en_lugar_de en_vez_de",
            running="ejecutes ejecutar ejecute",
            using="uses usar usa utilices utilizar hagas hacer",
            editing="edites editar modifiques modificar toques tocar",
            joiners="o y ni",
            limits="salvo excepto si en contra sin a_menos_que",
            reasons="porque",
            fillers="el comando archivo a_mano manualmente directamente",
        ),
    ),
    Language(
        "Portuguese",
        rule_titles="regra regras normas restrições convenções diretrizes proibições importante",
        firm="proibid* não_deve*",
        binding="nunca jamais sempre deve devem obrigatóri*",
        orders="não_use não_usar não_faça não_fazer não_altere não_alterar não_edite não_editar "
        "não_execut* não_modifi*",
        negations="não nunca jamais sem",
        hedges="deveria* pode podem normalmente preferencialmente possível exceto",
        pointers="seguinte* estes estas abaixo",
        status="status estado situação",
        retired="substituíd* obsolet* descontinuad*",
        rejected="rejeitad* descartad*",
        decisions="decisão decisões",
        options="opção opções alternativa*",
        pros_and_cons="vantagens desvantagens prós contras",
        common="os que não uma para com em é são dos das ao",
        letters="áàâãçéêíóôõú",
        commands=Commands(
            bans="nunca jamais proibido é_proibido",
            contrasts="não em_vez_de",
            running="execute executar rode rodar",
            using="use usar utilize faça",
            editing="edite editar altere alterar modifique",
            joiners="ou e nem",
            limits="exceto em na sem",
            reasons="porque",
            fillers="comando arquivo à_mão manualmente diretamente",
        ),
    ),
    Language(
        "Italian",
        rule_titles="regola regole vincoli convenzioni linee_guida divieti importante",
        firm="vietat* proibit* non_deve non_devono",
        binding="sempre deve devi devono obbligatori*",
        orders="mai non_usare non_fare non_modificare non_eseguire non_toccare",
        hints="mai",
        negations="mai senza non_usare non_fare non_deve non_devono",
        hedges="dovrebbe* può possono solito possibile tranne",
        pointers="seguent* questi queste",
        status="stato",
        retired="sostituit* obsolet* deprecat* superat*",
        rejected="rifiutat* scartat* respint*",
        decisions="decisione decisioni",
        options="opzione opzioni alternativa",
        pros_and_cons="vantaggi svantaggi contro",
        common="il la di che una per con è sono gli della del nel",
        letters="àèéìòù",
        commands=Commands(
            bans="mai vietato è_vietato",
            contrasts="non invece_di",
            running="eseguire lanciare",
            using="usare usa utilizzare",
            editing="modificare toccare",
            joiners="o e né",
            limits="tranne se su senza",
            reasons="perché",
            fillers="il comando a_mano manualmente direttamente",
        ),
    ),
    Language(
        "Polish",
        rule_titles="zasady reguły ograniczenia konwencje wytyczne zakazy ważne",
        firm="zabronion* zakazan* nie_wolno nie_należy",
        binding="nigdy zawsze musi muszą musisz należy obowiązkow*",
        orders="nie_używaj nie_rób nie_zmieniaj nie_edytuj nie_usuwaj nie_uruchamiaj",
        negations="nie nigdy bez",
        hedges="powin* można może zwykle zazwyczaj jeśli chyba",
        pointers="następując* poniższ* poniżej",
        status="status",
        retired="zastąpion* przestarzał* wycofan*",
        rejected="odrzucon*",
        decisions="decyzja decyzje",
        options="opcja opcje alternatyw* wariant*",
        pros_and_cons="zalety wady",
        common="się jest nie że dla są oraz przez lub tylko w",
        letters="ąćęłńóśźż",
        commands=Commands(
            bans="nigdy nie_wolno zabronione jest_zabronione",
            contrasts="zamiast nie_używaj nie_uruchamiaj nie_edytuj nie_zmieniaj",
            running="uruchamiać nie_uruchamiaj",
            using="używaj używać nie_używaj",
            editing="edytować nie_edytuj nie_zmieniaj",
            joiners="lub ani",
            limits="chyba jeśli na bez",
            reasons="bo ponieważ",
            fillers="polecenia pliku ręcznie",
        ),
    ),
    Language(
        "Turkish",
        rule_titles="kural kurallar* kısıtlamalar yönergeler önemli",
        firm="yasak* asla kesinlikle",
        binding="daima her_zaman mutlaka zorunlu* yapmayın kullanmayın",
        orders="",
        negations="değil* yok asla yasak*",
        hedges="mümkünse genellikle tercihen eğer bazen",
        pointers="aşağıdaki* şunlar*",
        status="durum",
        retired="geçersiz kullanımdan",
        rejected="reddedil*",
        decisions="karar kararlar*",
        options="seçenek* alternatif*",
        pros_and_cons="artılar* eksiler* avantajlar* dezavantajlar*",
        common="ve bir için bu ile olarak değil önce sonra",
        letters="çğıöşü",
        commands=Commands(
            bans="asla yasak yasaktır çalıştırmayın çalıştırma kullanmayın kullanma düzenlemeyin "
            "değiştirmeyin",
            running="çalıştırmayın çalıştırma",
            using="kullanmayın kullanma",
            editing="düzenlemeyin değiştirmeyin",
            joiners="veya ve",
            limits="eğer üzerinde ortamında",
            reasons="çünkü",
            fillers="kesinlikle komutunu dosyasını elle",
        ),
    ),
    Language(
        "Dutch",
        rule_titles="regels richtlijnen afspraken conventies beperkingen belangrijk",
        firm="verboden mag_niet mogen_niet",
        binding="nooit altijd moet moeten verplicht",
        orders="niet geen gebruik_geen",
        negations="niet geen nooit zonder",
        hedges="zou mogelijk meestal liefst tenzij",
        pointers="volgende deze onderstaande",
        status="status",
        retired="vervangen verouderd ingetrokken",
        rejected="afgewezen verworpen",
        decisions="besluit* beslissing*",
        options="optie opties alternatief alternatieven",
        pros_and_cons="voordelen nadelen",
        common="het een van niet voor zijn wordt naar bij",
        letters="ëï",
        commands=Commands(
            bans="nooit verboden is_verboden",
            contrasts="niet geen in_plaats_van",
            running="uitvoeren voer draai",
            using="gebruik gebruiken",
            editing="bewerk bewerken wijzig wijzigen",
            joiners="of",
            limits="tenzij op zonder",
            reasons="omdat want",
            fillers="uit het commando bestand handmatig",
        ),
    ),
)
