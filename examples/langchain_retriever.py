"""python examples/langchain_retriever.py QUESTION; grasp as the table retriever of a LangChain chain."""

import sys

import psycopg
from langchain_core.documents import Document
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableParallel, RunnablePassthrough


class GraspRetriever(BaseRetriever):
    """Returns one document, because the joins between the tables matter as much as the tables."""

    conninfo: str = ""

    def _get_relevant_documents(self, query: str, *, run_manager: object) -> list[Document]:
        with psycopg.connect(self.conninfo) as connection:
            [(context, answer)] = connection.execute(
                "SELECT grasp_context(%s), grasp_prune(%s)", [query, query]
            )
        return [Document(context, metadata=answer)]


def page_text(documents: list[Document]) -> str:
    return documents[0].page_content


prompt = ChatPromptTemplate([("system", "Write one PostgreSQL query.\n\n{schema}"), ("user", "{question}")])
# Append `| llm` to get the SQL.
chain = RunnableParallel(schema=GraspRetriever() | page_text, question=RunnablePassthrough()) | prompt

if __name__ == "__main__":
    print(chain.invoke(sys.argv[1]).to_string())
